# Every parameter, at its default. Copy this file, take the # from the lines that you change, and give it to a
# launch file as params:=FILE or to `eea track` as --params FILE.
# Made by `python -m eea_perception.ros.parameter_file > config/eea.yaml`.
/**:
  ros__parameters:

    ### What is modelled, and how.

    ## What to model: auto, colour names or #rrggbb (red,yellow), dark, box:X,Y,W,H, mask:TOPIC_OR_FOLDER or
    ## scene. One, or a list of them. (List of texts.)
    target: ["auto"]

    ## The fast method, or one of the two papers' as written. (One of fast, kaipa2009, lindblad2002.)
    # method: "fast"

    ## What scores competing models. (One of rays, pybullet.)
    # renderer: "rays"

    ## Parts in the model of each thing; 0 lets evolution find the number. (Whole number from 0 up to 12.)
    # parts: 0

    ## Up as x, y, z in the frame of the results. Empty: that frame's z, else the normal of the support
    ## surface, else a level camera. (List of numbers.)
    # up: ""

    ## Least x, y, z and greatest x, y, z of a box in the frame of the results, outside which nothing is
    ## modelled. Empty: everywhere. (List of numbers.)
    # workspace: ""

    ## Folder of objects saved by `eea remember`, which are then recognised by name. (Text.)
    # library: ""

    ## The same input and seed give the same result. (Whole number from 0.)
    # seed: 0

    ### Where images and calibration come from.

    ## Topic of the left images. Empty: found in a bag; the default topic on a node. (Text.)
    # left: ""

    ## Topic of the right images, or their video, image or folder. `none`: use one camera. Empty: the partner
    ## of the left. (Text.)
    # right: ""

    ## Topic of the left camera_info. Empty: the one beside the images. (Text.)
    # left_info: ""

    ## Topic of the right camera_info, likewise. (Text.)
    # right_info: ""

    ## ROS, OpenCV or Kalibr calibration files, left first. They replace camera_info. (List of texts.)
    # calibration: ""

    ## Whether the images are already rectified. `auto`: when their topic says `rect`. (One of auto, true,
    ## false.)
    # rectified: "auto"

    ## Each image holds the left view, then the right. Noticed without this when two cameras are calibrated
    ## and the image is as wide as both. (True or false.)
    # side_by_side: false

    ## Metres between the cameras. 0: as the calibration says. (Number from 0 up to 100.)
    # baseline: 0.0

    ## Radians across the longer side of one camera with no calibration. (Number from 0.05 up to 2.8.)
    # field_of_view: 1.05

    ## TF frame of the results. Empty: the root of the camera's tree, `odom` rather than `map`; with no TF,
    ## the rectified left optical frame. (Text.)
    # fixed_frame: ""

    ## TF name of the left optical frame. Empty: the frame_id of the left images. (Text.)
    # camera_frame: ""

    ## Seconds by which the stamps of a left and a right image may differ. (Number above 0 up to 10.)
    # max_skew: 0.025

    ## Frames a second of images and videos. 0: the video's own, else 30. (Number from 0 up to 10000.)
    # fps: 0.0

    ### What counts as motion.

    ## The least rise that is a lift, in metres. Noise, a large or distant object and a moving camera raise
    ## it. Not used with one camera. (Number above 0 up to 10.)
    # lift_height: 0.008

    ## How far TF may be wrong about a moving camera's aim, in radians. (Number from 0 up to 0.5.)
    # hand_eye_angle: 0.0175

    ## How far TF may be wrong about a moving camera's place, in metres. (Number from 0 up to 1.)
    # hand_eye_offset: 0.005

    ## How far the stamps of TF and of the images may differ, in seconds. (Number from 0 up to 1.)
    # tf_delay: 0.02

    ### The papers' methods. They apply only when `method` is kaipa2009 or lindblad2002.

    ## Competing models: the paper runs two and proposes thirty. (Whole number from 2 up to 100.)
    # kaipa_models: 2

    ## Read the pixels that the models dispute, or random ones as the paper's control does. (One of disputed,
    ## random.)
    # kaipa_pixels: "disputed"

    ## Random pixels of which the most disputed one is read. (Whole number from 1 up to 100000.)
    # kaipa_candidates: 200

    ## Hill-climbing steps of each model after each new pixel. (Whole number from 1 up to 1000.)
    # kaipa_steps: 8

    ## Training pixels kept for each eye, and read anew in each frame. (Whole number from 1 up to 10000.)
    # kaipa_buffer: 400

    ## Times that the first frame is modelled, for a good first model. (Whole number from 1 up to 100.)
    # kaipa_first_cycles: 5

    ## Renderings spent on the first frame; later frames get a fiftieth. 0: 200,000 with rays and 20,000 with
    ## pybullet. (Whole number from 0 up to 1e+08.)
    # lindblad_renderings: 0

    ## Individuals of the last stage tune their parameters before they compete. (True or false.)
    # lindblad_local_minimisation: true

    ## Six temporally connected demes, instead of one population of the same size. (True or false.)
    # lindblad_demes: true

    ## Take colours from the image instead of evolving them. (True or false.)
    # lindblad_colour_sampling: true

    ## Mutate most where the rendering differs most from the image. (True or false.)
    # lindblad_directed_mutation: true

    ## A fixed light: x, y, z of the direction in which it travels, in the frame of the results, and its
    ## strength over the ambient light's. Empty: it evolves. (List of numbers.)
    # lindblad_light: ""

    ## Height of the left camera above the floor, which the paper takes as known. 0: from the support surface,
    ## else from z = 0 of the robot's fixed frame. (Number from 0 up to 1000.)
    # lindblad_camera_height: 0.0

    ### What is written and published.

    ## Write report.html. (True or false.)
    # report: true

    ## Write results.mcap, which plays beside the input in RViz or Foxglove. (True or false.)
    # mcap: true

    ## Write overlay.mp4: the footage with outlines and queried pixels. (True or false.)
    # video: false

    ## In kg/m^3, for the mass and inertia in URDFs. The default is that of a hard wood. (Number from 1 up to
    ## 25000.)
    # density: 700.0

    ### The ROS nodes.

    ## Of the subscriptions to the camera's images. `auto`: as their publisher's. (One of auto, reliable,
    ## best_effort.)
    # reliability: "auto"

    ## Seconds without input after which a node says so, and why. (Number from 0.5 up to 3600.)
    # silence: 5.0

    ## What `player` publishes: any input that `eea track` takes. (Text.)
    # bag: ""

    ## Speed of `player`, as a multiple of the recording's own. (Number above 0 up to 1000.)
    # rate: 1.0

    ## `player` starts again when it reaches the end. (True or false.)
    # loop: false

    ## `player` waits for the modeler, at the start and after each frame, so none is skipped. (True or false.)
    # lockstep: true
