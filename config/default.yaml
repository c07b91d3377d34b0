# The station's configuration, with every default. `station config` puts a copy where the station reads it.
# Any key may be left out. Restart the daemon after a change.

source: none              # sim, none, a folder, a USB camera from `station cameras`, a video file or URL, a Micro-Manager .cfg
workflow: tissue          # of a case that names none: tissue or smear
objectives: ["4", "10", "20", "40", "60", "100"]  # voice accepts only these
reserve_mb: 500           # captures are refused when the disk has less free than this
queue_limit: 500          # and when this many fields are waiting to be measured

camera:                   # for a USB camera; `station status` shows the mode that it gave
  size: auto              # or such as 2592x1944; auto is the camera's nearest to 1920x1080
  format: auto            # or such as MJPG or YUYV; auto is the faster, and at equal rates the uncompressed

tissue:
  method: default         # or paper, for the published method at every step
  scheme: ""              # WHO 2004/2022, WHO 1973, risk, or a name of your own; a library keeps its first
  classes: []             # mildest first; empty takes the scheme's, or else the library's own
  minimum_nuclei: 30      # with fewer there is no decision
  enough_nuclei: 600      # automatic capture stops here
  paper_features: search  # the paper method's features: search for them, or preset for its own four

smear:
  method: default
  scheme: ""              # a name for your classes
  classes: []             # empty takes the library's own
  library: auto           # whether labels describe cells or patients; auto tells from the references
  enough_cells: 100       # white cells: automatic capture stops here, and fewer are flagged
  roles: {}               # of your own classes: white cell, NRBC, not counted, or a type, as in {Gumprecht: not counted}
  flags:                  # each is raised from this value up
    blasts: 1
    immature_percent: 1
    nrbc_per_100_wbc: 1
    abnormal_lymphoid_percent: 5
    unidentified_percent: 10
  wbc_includes_nrbc: true # false if your analyser has already corrected the WBC that you type in
  correct_wbc_from_nrbc: 5  # per 100 white cells
  intervals_percent: {neutrophil: [45, 79], lymphocyte: [16, 47], monocyte: [0, 9], eosinophil: [0, 6], basophil: [0, 2]}
  intervals_absolute: {wbc: [4, 11], neutrophil: [2, 7], lymphocyte: [1, 3], monocyte: [0.2, 1], eosinophil: [0.02, 0.5], basophil: [0.02, 0.1]}
  colour_resolution: 4    # the paper method's search radius in L*u*v*; smaller tells more colours apart
  spatial_resolution: 1   # scales the paper method's smallest region

handoff:
  to: ""                  # where signed cases go: empty for nowhere, a folder, or mllp://HOST:PORT
  format: hl7             # of the files in a folder: hl7 or fhir
  tls: false              # for MLLP
  ca_file: ""             # the authority that signed the receiver; empty trusts what the system trusts
  certificate_file: ""    # our own certificate with its key, for a receiver that asks for one
  facility: ""            # this laboratory, as the receiver knows it
  receiving_application: ""
  receiving_facility: ""
  answer_within_s: 30     # without an acknowledgement by then, the message is sent again
  long_wait_s: 300        # a result that has waited longer is shown as a fault
  codes: {}               # such as {high grade: {code: HG, system: L}}; see docs/reports.md

viewer:
  port: 0                 # on loopback only; 0 takes any free one

voice:
  enabled: true
  engine: auto            # the first of whisper, vosk and pocketsphinx that has a model; or name one
  whisper_model: ""       # a folder; empty is the one that `station voice install` fills
  vosk_model: ""          # a folder; empty is the one that `station voice install` fills
  language: en            # reads phrases/en.yaml, beside this file if it is there
  microphone: ""          # part of a device's name; empty is the system's default
  speaker: ""
  synthesiser_voice: ""   # an espeak voice; empty is the one that the phrase file names
  words_per_minute: 175
  answer_within_s: 10     # a question, such as the read-back before signing, expires after this

dashboard:
  capture_pedal: f13      # the key that a foot pedal types, such as f13, pagedown or b; empty for none
  listen_pedal: f14       # push-to-talk: one command is heard without the wake word
  scanner_gap_ms: 25      # keys this close together are a barcode scanner's; one up to 125 ms slower is recognised too
  pictures: auto          # the terminal's graphics where it has them; blocks never uses them
