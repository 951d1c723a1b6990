"""Whole runs made from the truth, and the files that they come to."""

from contextlib import closing
from dataclasses import replace

from known_results import known_result

from eea_perception.experiments.filming_scenes import hammer, moved, solid
from eea_perception.outputs.lines import Tally
from eea_perception.outputs.report import ReportWriter
from eea_perception.outputs.summary import Summary
from eea_perception.outputs.urdf_folder import UrdfWriter
from eea_perception.parameters import Parameters
from eea_perception.scene.structure import Event, Structure

BALL = [solid("sphere", 0.06, (0, 0, 0.03))]
HEAD, HANDLE = hammer()


def frame_of(things, n, aloft=None, told=(), joined=None, fps=30, epoch=0, **more):
    """`aloft` gives the heights of those that are lifted, and `told` each event's type and object.

    `joined` gives, for each object that is now a piece of another, that other.
    """
    aloft, joined = aloft or {}, joined or {}
    things = {
        number: moved(parts, (0, 0, aloft[number])) if number in aloft else parts
        for number, parts in things.items()
    }
    states = dict.fromkeys(aloft, "lifted") | more.pop("states", {})
    events = [
        Event(kind, n, n / fps, max(n - 1, 0) / fps, one, (), aloft.get(one, 0.0)) for kind, one in told
    ]
    result = known_result(things, n, states=states, events=events, **more)
    objects = {
        thing.id: replace(thing, height=aloft.get(thing.id, 0.0)) for thing in result.structure.objects
    }
    for piece, whole in joined.items():
        objects[whole] = replace(objects[whole], parts=objects[whole].parts + objects.pop(piece).parts)
    result.structure = Structure(tuple(objects.values()))
    result.observation = replace(result.observation, stamp=n / fps, epoch=epoch)
    return result


def hammer_lift():
    """The handle, 2, rises a frame before it proves to be one with the head. The ball is withdrawn."""
    two = {1: [HEAD], 2: [HANDLE]}
    yield frame_of(two | {3: moved(BALL, (0, 0.2, 0))}, 0, told=[("appear", n) for n in (1, 2, 3)])
    yield frame_of(two, 1, {2: 0.01}, [("lift", 2)])
    yield frame_of(two, 2, {1: 0.08, 2: 0.08}, joined={2: 1})
    yield frame_of(two, 3, told=[("place", 1)], joined={2: 1})


def written(folder, results, error=None, warnings=()):
    """Writes report.html and urdf/, and returns the summary."""
    summary, parameters = (
        Summary(input="bag", status="done", warnings=list(warnings)),
        Parameters(target=("red",)),
    )
    tally, report = Tally(summary), ReportWriter(folder, parameters, summary)
    with closing(UrdfWriter(folder, parameters)) as urdfs:
        for result in results:
            for sink in (tally, report, urdfs):
                sink.add(result)
    if error:
        summary.stop(error)
    tally.close()
    report.close()
    return summary
