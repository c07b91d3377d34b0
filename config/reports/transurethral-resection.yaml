# The structured report of a tissue case. `station report template` puts a copy where a laboratory can edit it.
# It is a starting point, and claims no conformance to the ICCR's or CAP's data sets.

title: Pathology study
code: {system: LN, code: 11526-1}

# An item without `choices` takes free text. Any item may have a `code`.
items:
  - name: procedure
    title: Procedure
    choices: [transurethral resection, re-resection, cold-cup biopsy, other, not stated]
  - name: site
    title: Site
    choices: [trigone, right lateral wall, left lateral wall, anterior wall, posterior wall, dome,
              bladder neck, prostatic urethra, several sites, other, not stated]
  - name: type
    title: Histological type
    choices: [papillary urothelial carcinoma, invasive urothelial carcinoma, urothelial carcinoma in situ,
              papillary urothelial neoplasm of low malignant potential, urothelial papilloma,
              squamous cell carcinoma, adenocarcinoma, small cell carcinoma, other, no tumour]
  - name: grade
    title: Grade
    code: {system: LN, code: 33732-9}
    choices: [low grade, high grade, cannot be assessed, not applicable]  # WHO 2004/2022
  - name: invasion
    title: Invasion
    choices: [not identified, lamina propria, muscularis propria, prostatic stroma, cannot be assessed]
  - name: muscularis_propria
    title: Muscularis propria
    choices: [present, not present, cannot be assessed]
  - name: carcinoma_in_situ
    title: Carcinoma in situ
    choices: [present, not identified, cannot be assessed]
  - name: lymphovascular_invasion
    title: Lymphovascular invasion
    choices: [present, not identified, cannot be assessed]
  - name: comment
    title: Comment
