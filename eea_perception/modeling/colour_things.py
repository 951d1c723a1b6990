"""Things of a named colour. Every frame shows their masks, so none needs a key frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..evolution.population import MOST_PARTS
from ..evolution.silhouette import Silhouette
from ..segmentation.colour_table import ColourTable
from ..segmentation.plain_things import PlainThing
from ..tracking.appearance import Appearance
from ..tracking.cue import Cue
from ..tracking.depth import ModelDepth
from ..tracking.edges import ColourEdges
from ..tracking.frame import Frame
from ..tracking.track import Track, placed_together
from .acquisition import acquire, first_fix, is_recalled
from .agenda import Agenda
from .colour_search import ColourSearch
from .reshaping import Reshaping, kin_of, refine, shows_new_side
from .shape_builder import ShapeBuilder
from .splitting import independent_sides, is_strained
from .track_list import TrackList

_MISFIT = 0.07  # the share of the outline beyond which the object sticks out
_PATIENCE = 8  # frames in which a misfit may turn out to be parts moving apart
_REVEALED = 0.2  # of the outline
_LEAST_FIT = 0.55  # what primitives explain less of than this is clutter


class ColourThings:
    def __init__(
        self, colours: Sequence[ColourTable], tracks: TrackList, agenda: Agenda, builder: ShapeBuilder
    ) -> None:
        self.tracks, self.agenda, self.builder = tracks, agenda, builder
        self._searches: list[ColourSearch] = []
        self.aim(colours)

    def aim(self, colours: Sequence[ColourTable]) -> None:
        """Search afresh for these. Things of other colours can still be found again."""
        taken = {search.target: search.taken for search in self._searches}
        others = [
            colour for colour in taken if colour not in colours and (taken[colour] or self.tracks.of(colour))
        ]
        workspace = self.builder.parameters.workspace
        self._searches = [
            ColourSearch(one, workspace, self.agenda, one in colours) for one in (*colours, *others)
        ]
        for search in self._searches:
            search.taken = taken.get(search.target, {})

    def adopt(self, thing: PlainThing, frame: Frame) -> None:
        """Model and follow this one thing by its colour, and nothing else of that colour."""
        blue, green, red = np.median(frame.images[0][thing.mask], 0) / 255
        search = next((one for one in self._searches if one.target.takes([(red, green, blue)])), None)
        if search is None:
            search = ColourSearch(thing.colour, self.builder.parameters.workspace, self.agenda, named=False)
            self._searches.append(search)
        search.wanted.append(thing)

    def follow(self, track: Track, frame: Frame) -> None:
        if track.is_lost:
            return
        follower, shape = self.tracks.follower(track, frame), track.shape
        fix = follower.follow()
        if fix is None:
            return
        sticks_out = fix.misfit > _MISFIT
        shape.misfits = shape.misfits + 1 if sticks_out or is_strained(fix) else 0
        in_doubt = 0 < shape.misfits < _PATIENCE or shape.misfits % _PATIENCE == 1
        # A piece of a thing that an occluder cuts in two fits ill for that reason.
        may_split = (
            in_doubt and 1 < len(track.genes) <= MOST_PARTS and not kin_of(track, self.tracks.alike(track))
        )
        if may_split and (sides := independent_sides(follower)):
            self.tracks.divide(track, sides, frame)
        elif (sticks_out and shape.misfits >= _PATIENCE) or fix.visible > shape.modelled_share + _REVEALED:
            self._reshape(track, frame)
        elif not in_doubt and shows_new_side(track, fix):
            refine(follower, self.builder)
            self.tracks.follower(track, frame).look_again(follower.narrow)

    def look_out(self, frame: Frame) -> None:
        """For things that are back, for parts that were missed, and for new things."""
        self.frame = frame
        covering = placed_together(self.tracks.seen() if self._searches else [], frame.rig_from_fixed)
        for search in self._searches:
            tracks = self.tracks.of(search.target)
            if search.is_due(frame, tracks, covering):
                followers = [self.tracks.follower(track, frame) for track in tracks]
                for finding in search.survey(frame, followers, covering, self.builder.rng):
                    if finding.touches:
                        self._reshape(finding.touches, frame)
                    else:
                        search.take(frame, finding.silhouette)
                        job = self._acquiring(frame, search, finding.silhouette)
                        self.agenda.begin(
                            search.target.spec, finding.silhouette, job, len(self.tracks.present())
                        )
                covering = placed_together(self.tracks.seen(), frame.rig_from_fixed)

    def _acquiring(self, frame: Frame, search: ColourSearch, silhouette: Silhouette) -> Iterator[None]:
        colour = search.target
        if is_recalled(silhouette, self.tracks.of(colour), frame):
            return
        draft = yield from acquire(frame, silhouette, self.builder)
        self.frame.pixels += silhouette.pixels_read
        if draft.fit < _LEAST_FIT and not draft.name:
            self.agenda.reject(
                colour.spec,
                silhouette.bounds,
                "no few primitives have its outline: if it is one thing, give box:X,Y,W,H round it",
            )
            return
        search.taken.pop(silhouette, None)
        cues: list[Cue] = (
            [ColourEdges(colour), ModelDepth()] if frame.depth is not None else [ColourEdges(colour)]
        )
        track = self.builder.start_track(frame, Appearance(colour.spec, cues, draft.noise, colour), draft)
        first_fix(track, frame)
        self.tracks.add(track, frame)

    def _reshape(self, track: Track, frame: Frame) -> None:
        if frame.stamp >= track.shape.evolve_after:
            self.agenda.jobs.append(
                self._reshaping(Reshaping.of_colour(track, self.tracks.alike(track), frame))
            )

    def _reshaping(self, reshaping: Reshaping) -> Iterator[None]:
        if (yield from reshaping.run(self.builder)) and reshaping.track in self.tracks.all:
            self.tracks.remove(reshaping.absorbed)
            self.tracks.separate(reshaping.track, self.frame)
