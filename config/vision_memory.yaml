# Every setting at its default. Copy this file, edit it, and launch with config:=PATH.
/**:
  ros__parameters:
    # Folder of the store. Empty: $VISION_MEMORY_HOME, or the user's data folder.
    home: ""
    # Folder with model.safetensors. Empty: $VISION_MEMORY_MODEL_DIR, or download it.
    model_dir: ""
    # Folder with the text model's two files. Empty: download them on first use.
    text_model_dir: ""
    # A path such as site/room. Writes go there; reads see it and its ancestors.
    scope: ""
    # A seed file that the node applies as it starts. Applying it again changes nothing.
    seed_file: ""
    # Names, such as: head wrist. Each has its own topics, such as head/image. Empty: one.
    cameras: ""
    # The TF frame to give positions in. Empty: the camera's own.
    target_frame: ""
    # False leaves the node unconfigured, for a lifecycle manager to start.
    autostart: true
    # dinov2-small, none. With none, objects need depth, a box or a plain background.
    backbone: "dinov2-small"
    # auto, tensorrt, cuda, cpu. Where the model runs; auto is the first that works.
    provider: "auto"
    # Threads for the model. 0: one a core, at most 4. From 0 to 64.
    threads: 0
    # Least score that names an object. Lower gives more wrong names. From 0 to 1.
    threshold: 0.65
    # The codes to read, of: qr barcode aruco_4x4 aruco_5x5 aruco_6x6 aruco_7x7 apriltag_36h11.
    codes: "qr barcode aruco_4x4"
    # Patches a frame. More finds smaller objects, more slowly. From 100 to 4000.
    search.patches: 768
    # Most objects in a frame; verifying each costs a small model pass. From 1 to 100.
    search.max_objects: 10
    # Most searches a second. Higher names new objects sooner. From 0.1 to 100.
    search.max_rate: 2.0
    # Searches a second while nothing moves. From 0.01 to 100.
    search.min_rate: 0.25
    # Most looks a second at named objects that move. From 0.1 to 100.
    track.recheck_rate: 6.0
    # How long a track lasts once searches stop finding it. From 0 to 60.
    track.coast_seconds: 1.0
    # auto, always, never. With auto, not on sim time, which may be a replay.
    episodes.record: "auto"
    # A TF frame that stands still. Empty: target_frame, unless it starts with base_.
    episodes.frame: ""
    # Compaction drops old thumbnails and episodes to stay in it. From 1 to 1e+07.
    disk_budget_mb: 2000
    # Your copy of config/salience.csv, the sentences that `remember` goes by.
    salience_file: ""
    # Serve the console on loopback, and print its address.
    console.enabled: false
    # The console's port. 0: any that is free. From 0 to 65535.
    console.port: 8765
    # False removes the services that write, and lookups learn nothing.
    admin.enabled: true
    # Send the crop of each stable unknown object to the AI, unasked.
    ai.auto: false
    # Send a statement that the rules cannot read to the AI, to find its subject.
    ai.extract: false
    # Most unasked AI questions in any minute. From 0 to 600.
    ai.per_minute: 4
    # Most unasked AI questions in any 24 hours. From 0 to 100000.
    ai.per_day: 200
    # Seconds for one AI question, retries included. From 0.1 to 300.
    ai.timeout: 20.0
    # For a description: shape, colour, size, texture, aspect, context, semantic. From 0 to 1.
    described.weights: [0.2, 0.15, 0.15, 0.15, 0.15, 0.1, 0.1]
    # A part that conflicts stops a described concept from answering.
    described.veto: true
    # For a camera object: shape, colour, size, texture, aspect, context, semantic. From 0 to 1.
    seen.weights: [0.031, 0.278, 0.093, 0.185, 0.009, 0.019, 0.385]
