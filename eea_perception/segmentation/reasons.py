"""Why `auto` turns a candidate down."""

WIDEST, HIGHEST = 0.6, 0.5  # metres

ROBOT = "it is the robot's, by `robot_description` or `ignore_mask`"
REACHES_IN = "it reaches in from outside the picture"
ATTACHED = "it is joined to an arm, or to something else that reaches in"
MOVES_ITSELF = "it moves with what it was beside from the first, as a piece of an arm does"
PASSED_OVER = "it was not taken for a thing at first, and has since moved or been covered"
TOO_THIN = "it is too thin"
TOO_WIDE = f"it is over {WIDEST} m wide"
UNMEASURED = "its range cannot be measured"
FLAT = "it is flat, like a print or a shadow"
GAP = "it is background, seen between nearer things"
IN_THE_AIR = "it rests on nothing"
TOO_HIGH = f"it is over {HIGHEST} m above the support"
BENEATH = "it lies beneath the support surface"
BEYOND = "it lies beyond the support surface"
FAR_BEHIND = "it is far behind the nearest things"
HIDDEN = "an arm hides most of it"
UNCLEAR = "it has no clear outline"

ARM = (ROBOT, REACHES_IN, ATTACHED, IN_THE_AIR)
