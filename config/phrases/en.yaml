# What the station listens for and says, in English.
# To change it, copy this file to phrases/en.yaml beside your config.yaml.

synthesiser_voice: en-us
vosk_model: vosk-model-small-en-us-0.15  # what `station voice install --engine vosk` fetches

wake_words: [station]

# Each command's synonyms. Braces stand for the command's argument. Where two commands sound alike,
# the first phrase of each is one that does not.
commands:
  capture: [capture, capture field, take a picture]
  undo: [undo, undo that, take that back]
  redo: [put it back, redo]
  restore: [restore field]
  new_case: ["new case {case}"]
  open_case: ["open case {case}"]
  grade: [grade, result, suggestion]
  measurements: [measurements, differential]
  how_many: [how many, how many cells, how many nuclei]
  similar: [find similar, show similar, "find similar by {attributes}", "show similar by {attributes}"]
  next: [next, next cell, next field]
  previous: [previous, previous cell, previous field]
  next_doubtful: [next doubtful]
  next_marked: ["next {mark}"]
  cell: ["cell {number}"]
  field: ["go to field {number}"]
  accept: [accept]
  reclassify: ["{class}", "reclassify as {class}"]
  exclude: [exclude, "exclude cell {number}"]
  include: [bring back, "bring back cell {number}"]  # "include" sounds too like "exclude"
  exclude_field: [leave out this field, exclude field]
  include_field: [count this field, bring back field]
  objective: ["objective {objective}"]
  automatic_on: [start automatic, automatic on]
  automatic_off: [manual capture, automatic off, stop automatic]
  survey_on: [survey, survey on, start survey]
  survey_off: [end survey, stop survey]
  worst_area: [worst area]
  slide: ["slide {number}"]
  blank: [blank glass]
  retry: [try again]
  dictate: ["note {text}", "take a note {text}"]
  diagnosis: ["diagnosis {class}"]
  sign: [sign, sign case, sign the case]
  repeat: [repeat, say again]
  help: [help]
  sleep: [go to sleep, sleep]
  wake_up: [wake up]

# Things that people may try, which would otherwise be taken for the nearest command.
not_commands: [delete, delete case, amend case, cancel, stop, close case, include]

# After one of these, the wake word is needed again.
review_ends: [finished, end review]

answers:
  yes: [yes]
  no: [no]

# Larger numbers are put together from these, as in "two hundred and forty one", or said digit by digit.
numbers:
  0: [zero]
  1: [one]
  2: [two]
  3: [three]
  4: [four]
  5: [five]
  6: [six]
  7: [seven]
  8: [eight]
  9: [nine]
  10: [ten]
  11: [eleven]
  12: [twelve]
  13: [thirteen]
  14: [fourteen]
  15: [fifteen]
  16: [sixteen]
  17: [seventeen]
  18: [eighteen]
  19: [nineteen]
  20: [twenty]
  30: [thirty]
  40: [forty]
  50: [fifty]
  60: [sixty]
  70: [seventy]
  80: [eighty]
  90: [ninety]
  100: [hundred]

and: [and]

# With the digits, these spell a case id. The first form is the one read back.
spelling:
  A: [alpha]
  B: [bravo]
  C: [charlie]
  D: [delta]
  E: [echo]
  F: [foxtrot]
  G: [golf]
  H: [hotel]
  I: [india]
  J: [juliet]
  K: [kilo]
  L: [lima]
  M: [mike]
  N: [november]
  O: [oscar]
  P: [papa]
  Q: [quebec]
  R: [romeo]
  S: [sierra]
  T: [tango]
  U: [uniform]
  V: [victor]
  W: [whiskey]
  X: [x-ray]
  Y: [yankee]
  Z: [zulu]
  "-": [dash]
  "/": [slash]

# Attributes and objectives can be said as they are written. These are further ways.
attributes:
  area: [size]
  colour: [color]

objectives:
  100: [a hundred]

# A class can always be said as it is written. These are further ways to say one.
classes:
  CLL: [chronic lymphocytic leukemia]
  FL: [follicular, follicular lymphoma]
  MCL: [mantle cell, mantle cell lymphoma]
  PUNLMP: [pun lump, low malignant potential]
  G1: [grade one]
  G2: [grade two]
  G3: [grade three]
  grade 1: [g one]
  grade 2: [g two]
  grade 3: [g three]
  ig: [immature granulocyte]
  erythroblast: [nucleated red cell]

# Listened for until the configuration or the library names some classes.
usual_classes: [low grade, high grade, PUNLMP, grade 1, grade 2, grade 3, low risk, high risk, normal, benign,
  reactive, tumoral, CLL, FL, MCL, neutrophil, lymphocyte, monocyte, eosinophil, basophil]

# What a sign in a class's name is called.
signs:
  "+": [plus, positive]
  ".": [point]

# How the signs of units are read out.
units:
  "µm²": square microns
  "µm": microns
  "/mm²": per square millimetre
  "mm²": square millimetres
  "×10⁹/L": times ten to the nine per litre
  "10⁹/L": times ten to the nine per litre
  "/100 WBC": per hundred white cells
  "%": per cent
  "×": times
  "°": degrees

# Other words that Whisper may write for the same sound.
homophones:
  cell: [sell]
  sign: [sine]
  two: [to, too]
  four: [for]
  one: [won]
  eight: [ate]
  no: [know]
  by: [buy]
  accept: [except]
  new: [knew]
  mike: [mic]
  juliet: [juliette]
  whiskey: [whisky]

# Further pronunciations for pocketsphinx, in the CMU dictionary's phones.
pronunciations:
  station: [S T EY SH N]
  zero: [Z EH R OW, S IY R OW, Z IY OW, IY R OW]
  six: [S IY K S, S IH K, IH K S]
  help: [HH AE L P, AE L P]
  off: [AA F]
  capture: [K AA P CH ER]
  forty: [F AO R D IY]
  diagnosis: [D AY G N OW S IH S, D AY AH G N OW S IH S]
  objective: [AA B JH EH K T IH V]
  exclude: [EH K S K L UW D]
  z: [Z EH D]
  lima: [L IY M AH]
  quebec: [K EH B EH K]
  papa: [P AH P AA]

# Your own words for what a workflow counts, one and then several, as in `smear: [cell, cells]`.
nouns: {}

# Other commands are answered in their service's words. To choose the words, add a reply
# with the command's name, as in `objective: "Times {value}."`.
replies:
  measured: "Field {number}, {count} {noun}."
  left_out: "Field {number} is left out: {reason}."
  failed: "Field {number} failed: {reason}."
  count: "{count} {noun} in {fields} fields."
  count_in_one_field: "{count} {noun}."
  suggests: "Suggests {label}."
  no_decision: "No decision."
  no_decision_because: "No decision: {reason}."
  warning: "Note: {reason}."
  enough: "That is enough."
  quantity_usual: "{title} {value}."
  quantity_low: "{title} {value}, low."
  quantity_high: "{title} {value}, high."
  no_measurements: "Nothing is measured yet."
  no_fields: "No fields yet."
  pending: "Still measuring."
  no_case: "No case is open."
  other_case: "The case has just changed. Say it again."
  did_you_say: "Did you say {words}?"
  not_done: "Nothing was done."
  ask_to_start: "Start case {case}?"
  ask_to_open: "Open case {case}?"
  case_exists: "Case {case} exists already. Open it instead."
  no_such_case: "There is no case {case}."
  case: "Case {case}."
  no_objective: "There is no objective {value} in the configuration."
  neighbours: "Most similar: {labels}."
  no_neighbours: "Nothing similar."
  no_diagnosis: "Say the diagnosis first."
  no_dictation: "Dictation needs the Whisper model."
  say_the_class: "Say its class."
  review_ended: "Review ended."
  patient_is: "Patient {patient}."
  ask_to_override: "Do you take it upon yourself to sign without that review?"
  ask_to_sign: "Sign case {case} as {label}?"
  signed: "Signed as {label}."
  not_signed: "Not signed."
  already_signed: "Already signed as {label}."
  nothing_said: "Nothing to repeat."
  asleep: "Sleeping."
  awake: "Listening."
  commands: >-
    Say my name, then: new case, capture, undo, redo, grade, measurements, how many, find similar, next,
    previous, next doubtful, exclude, objective, start automatic, manual capture, survey, note, diagnosis, sign,
    repeat, or go to sleep.
