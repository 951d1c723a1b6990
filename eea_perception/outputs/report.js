writeHeader();
writeLifts();
writeTables();
if (run.view) showView(run.view);
byId("player").hidden = run.shots.length < (run.view ? 2 : 1);
byId("player").classList.toggle("unmodelled", !run.objects.length);
byId("player").classList.toggle("still", run.shots.length < 2);
if (!byId("player").hidden) startPlayer();
