"""One recording to track into one folder, unless an earlier run has done that."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..outputs.out_folder import SUMMARY
from ..outputs.run import plain_parameters, track_recording
from ..outputs.runs import Outcome
from ..outputs.sources import fingerprints, touched_since
from ..outputs.summary import Summary, read_summary
from ..parameters import Parameters


@dataclass(frozen=True, eq=False)
class Job:
    recording: Path
    out: Path
    parameters: Parameters
    resume: bool = False
    overwrite: bool = False

    def finished(self) -> Summary | None:
        """What an earlier run of this very job left, if it may be kept."""
        earlier = read_summary(self.out) if self.resume else None
        if not earlier or earlier.status != "done" or self._differences(earlier):
            return None
        written = (self.out / SUMMARY).stat().st_mtime
        stale = not earlier.fingerprints and touched_since(written, self.recording, self.parameters)
        return None if stale else earlier

    def run(self, progress: bool = False) -> Summary:
        if summary := self.finished():
            return summary
        earlier = read_summary(self.out) if self.resume else None
        if earlier and not self.overwrite and (differences := self._differences(earlier)):
            raise InputError(
                f"{self.out} was tracked with another {differences}: choose another folder, or add "
                "--overwrite"
            )
        begun = bool(earlier) or (self.resume and not (self.out / SUMMARY).exists())
        return track_recording(self.recording, self.out, self.parameters, self.overwrite or begun, progress)

    def attempt(self) -> Outcome:
        """One bad input must not stop the rest, whatever is wrong with it."""
        try:
            return self.run()
        except Exception as error:
            return (
                str(error) if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {error}"
            )

    def _differences(self, earlier: Summary) -> str:
        before = plain_parameters(Parameters()) | earlier.parameters  # an older release had fewer
        names = [name for name, value in plain_parameters(self.parameters).items() if before[name] != value]
        if Path(earlier.input).resolve() != self.recording.resolve():
            names.insert(0, "input")
        elif earlier.status == "done" and not names and earlier.fingerprints:
            then, now = earlier.fingerprints, fingerprints(self.recording, self.parameters)
            if "input" in now:  # one that has been put away has not changed
                names = [name for name in now | then if now.get(name) != then.get(name)]
        return ", ".join(names)
