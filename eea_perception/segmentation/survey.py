"""One thorough look at a frame for the things in it.

Candidates are of two kinds. A piece is a region of one colour: exact, and apart from its neighbours. A lump
is whatever rises from the surface or interrupts the backdrop: rough, but whole when it is printed or grey.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from ..scene.observation import Setting
from .backdrop import Backdrop, movers
from .depth import FATTENING
from .masks import (
    filled,
    grown,
    hull_of,
    islands,
    on_border,
    ring_of,
    share_in,
    shrunk,
    snapped,
    union_of,
)
from .regions import Piece, differences, joined, regions_of
from .standing import Surface
from .surface import shelves_over
from .thing import Thing, thing_within

MOST_THINGS = 16
MOST_STACKED = 5  # a lump with more pieces than this is one printed thing
# Share of its surroundings that must be open backdrop: for a vivid piece, for anything else, and for a later
# arrival, which can wait until the arm has left it.
VIVID_CONTACT, DULL_CONTACT, LATER_CONTACT = 0.4, 0.6, 0.75


class Survey:
    """Masks here have the size of the regions', until they become a Thing."""

    def __init__(self, pair: StereoPair, setting: Setting, taken: Array, prints: bool) -> None:
        """`taken` covers raw pixels known already. With `prints`, a piece within another is its label."""
        self.pair, self.setting, self.prints = pair, setting, prints
        self.regions = regions_of(pair.images[0])
        self.taken = self.regions.small_mask(taken)
        self._sought = np.ones_like(self.taken)
        self._is_later = False
        self.backdrop = Backdrop(self.regions)
        self.surfaces = []
        if setting.support and pair.rig.metric:
            lesser = shelves_over(setting.support, pair)
            self.surfaces = [Surface(pair, plane, self.backdrop) for plane in (setting.support, *lesser)]
        self._ground_labels = [surface.label for surface in self.surfaces] or [self.backdrop.label]
        self._grounds = self.regions.colours[self._ground_labels]
        self._things: dict[Piece, Thing] = {}

    @property
    def ground(self) -> Array | None:
        """The colour of the surface or backdrop, if there is one."""
        return self._grounds[0] if self.surfaces or self.backdrop.is_plain else None

    def arrivals(self, signs: Array, before: Array) -> list[Thing]:
        """Only the things where raw pixels show these signs. `before` is an earlier survey's image."""
        self._sought, self._is_later = self.regions.small_mask(signs), True
        if self.ground is None:
            return [self._cut(lump) for lump in movers(self.regions, before) if self._is_free(lump)]
        return self.things()

    def things(self) -> list[Thing]:
        """Largest first."""
        if self.ground is None:
            return []
        pieces = joined(self._pieces(), np.isin(self.regions.labels, self._ground_labels))
        wholes: list[Thing] = []
        for lump in self._lumps():
            if whole := self._whole(lump, pieces, wholes):
                wholes.append(whole)
                mask = self.regions.small_mask(whole.mask)
                pieces = [piece for piece in pieces if share_in(piece.mask, mask) < 0.5]
        things = wholes + self._labelled(pieces)
        return sorted(things, key=lambda thing: -np.count_nonzero(thing.mask))[:MOST_THINGS]

    def _is_free(self, mask: Array) -> bool:
        return share_in(mask, self.taken) < 0.3 and share_in(mask, self._sought) > 0.5

    def _pieces(self) -> list[Piece]:
        """Those that stand on the ground; then those that stand on them, and so on."""
        waiting = [
            piece for piece in self.regions.pieces() if differences(piece.colour, self._grounds).min() > 1
        ]
        waiting = [piece for piece in waiting if self._is_free(piece.mask)]
        vivid = union_of((piece.mask for piece in waiting if piece.vivid), self.taken.shape)
        found: list[Piece] = []
        stands = self._stands_on_surface if self.surfaces else self._stands_out
        while len(found) < MOST_THINGS:
            known = grown(union_of([self.taken, *(piece.mask for piece in found)], self.taken.shape), 3)
            if not (more := [piece for piece in waiting if stands(piece, known, vivid)]):
                break
            found += more
            waiting = [piece for piece in waiting if piece not in more]
        return found

    def _stands_on_surface(self, piece: Piece, known: Array, vivid: Array) -> bool:
        stacked = share_in(np.roll(piece.mask, 3, axis=0) & ~piece.mask, known) > 0.3
        for surface in self.surfaces:
            if surface.is_stain(piece) or not surface.may_hold(piece.mask, stacked):
                continue
            thing = self._thing(piece)
            if not surface.raises(thing) or not ((borne := surface.bears(thing)) or stacked):
                continue
            if not piece.vivid:
                accepted = surface.is_alone(thing, known) and surface.is_clear_above(thing)
            else:
                # A vivid thing on the table may start in a gripper. Anything else there may be a finger.
                in_doubt = self._is_later or (self.prints and not borne)
                accepted = not in_doubt or surface.is_alone(thing, known | vivid & ~piece.mask)
            if accepted:
                return True
        return False

    def _stands_out(self, piece: Piece, known: Array, vivid: Array) -> bool:
        contact = self.backdrop.contact(piece.mask, known | vivid & ~piece.mask if self._is_later else known)
        if self._is_later or not piece.vivid:
            return contact > (LATER_CONTACT if self._is_later else DULL_CONTACT) and not on_border(piece.mask)
        if not self.prints:  # in a scene everything counts, also where shadows and neighbours surround it
            return True
        hemmed_in = share_in(ring_of(piece.mask, 1, 3), known) > 0.6
        return hemmed_in or contact > VIVID_CONTACT or self.backdrop.holds(piece.mask, known)

    def _lumps(self) -> list[Array]:
        if self.surfaces:
            lumps = [lump for surface in self.surfaces for lump in surface.lumps()]
        else:
            lumps = [m for m in self.backdrop.lumps() if self.backdrop.contact(m, self.taken) > DULL_CONTACT]
        return [lump for lump in lumps if self._is_free(lump)]

    def _whole(self, lump: Array, pieces: Sequence[Piece], wholes: Sequence[Thing]) -> Thing | None:
        """The thing that this lump is, unless a few plain pieces account for it."""
        within = [piece.mask for piece in pieces if share_in(piece.mask, lump) > 0.3]
        stacked = within if len(within) <= MOST_STACKED or not self.prints else []
        known = union_of([*stacked, *(self.regions.small_mask(whole.mask) for whole in wholes)], lump.shape)
        core = shrunk(lump, FATTENING) if self.surfaces else lump
        if not core.any() or share_in(core, grown(known, 2)) > 0.7:
            return None
        thing = self._cut(lump) if self.surfaces else self._exactly(lump)
        mask = self.regions.small_mask(thing.mask)
        rest = mask & ~grown(known, 1)
        if share_in(mask, rest) < 0.3 or not self.regions.has_body(rest):
            return None
        # A piece that sticks out of the rest stands on it or beside it; one that does not is printed on it.
        hull = hull_of(shrunk(rest, 1))
        apart = [piece for piece in stacked if share_in(piece, hull) < 0.5 and share_in(mask, piece) > 0.12]
        if any((piece & mask).any() for piece in apart):
            thing = self._exactly(islands(mask & ~grown(union_of(apart, lump.shape), 1))[0])
        known |= self.taken
        clear = any(
            s.raises(thing)
            and s.lies_below(thing.mask)
            and s.is_alone(thing, known)
            and s.is_clear_above(thing)
            for s in self.surfaces
        )
        return thing if clear or not self.surfaces else None

    def _labelled(self, pieces: list[Piece]) -> list[Thing]:
        """The pieces as things, each with what is printed on it and without what stands in front of it."""
        if self.prints:
            hosts = [filled(piece.mask) for piece in pieces]
            pieces = [
                p for n, p in enumerate(pieces) if all(share_in(p.mask, host) < 0.9 for host in hosts[:n])
            ]
        things = []
        for piece in pieces:
            others = union_of((other.mask for other in pieces if other is not piece), piece.mask.shape)
            solid = self._solid(piece)
            things.append(self._exactly(solid & ~others) if (solid & others).any() else self._thing(piece))
        return things

    def _solid(self, piece: Piece) -> Array:
        """With its holes filled, unless the ground shows through them."""
        holes = filled(piece.mask) & ~piece.mask
        image, ground = self.regions.image, self._grounds
        gaps = [
            hole for hole in islands(holes, 9) if differences(image[hole].mean(axis=0), ground).min() < 0.5
        ]
        return piece.mask | (holes & ~union_of(gaps, holes.shape))

    def _thing(self, piece: Piece) -> Thing:
        if piece not in self._things:
            self._things[piece] = self._exactly(self._solid(piece))
        return self._things[piece]

    def _exactly(self, mask: Array) -> Thing:
        image = self.pair.images[0]
        raw = self.regions.raw_mask(mask, image.shape)
        return Thing(self.pair, snapped(image, raw, self.regions.shrink + 1), self.setting)

    def _cut(self, lump: Array) -> Thing:
        """Depth misses a thing's foot and sides, so regions that lie close by start as part of it."""
        near, regions = grown(lump, 3 * FATTENING), self.regions
        close = np.bincount(regions.labels[near], minlength=len(regions.areas)) > 0.9 * regions.areas
        allowed, likely = (
            regions.raw_mask(mask, self.pair.images[0].shape) for mask in (near, lump | close[regions.labels])
        )
        return thing_within(self.pair, allowed, likely, self.setting)
