const unmet = run.view.rejections.filter((one) => one.standing);
const turnedDown = run.view.rejections.length - unmet.length;
byId("title").textContent = document.title = `eea inspect · ${run.title} · target ${run.target.join(" ")}`;
byId("headline").textContent = `Found ${counted(run.view.found.length, "object")}${turnedDown ? `, turned down ${turnedDown}` : ""}`;
writeNotes([...unmet.map((one) => `The target ${one.target} is not met: ${one.reason}`), ...run.warnings]);
showView(run.view);
