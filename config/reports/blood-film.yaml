# The structured report of a smear. `station report template --workflow smear` puts a copy where a laboratory
# can edit it.

title: Differential count
code: {system: LN, code: 69738-3}

# An item without `choices` takes free text. Any item may have a `code`.
items:
  - name: red_cells
    title: Red cells
  - name: platelet_number
    title: Platelet number
    choices: [reduced, normal, increased, cannot be assessed]
  - name: platelets
    title: Platelets
  - name: white_cells
    title: White cells

# LOINC codes of the quantities and typed values, by their keys in `station case show --json`.
# These are the codes that name no method.
loinc:
  leukocytes: 11282-1  # the number of cells counted
  wbc: 26464-8
  wbc_corrected: 12227-5
  neutrophil: 26511-6
  band: 26508-2
  lymphocyte: 26478-8
  monocyte: 26485-3
  eosinophil: 26450-7
  basophil: 30180-4
  immature_granulocyte: 38518-7
  metamyelocyte: 28541-1
  myelocyte: 26498-6
  promyelocyte: 26524-9
  blast: 26446-5
  variant_lymphocyte: 13046-8
  abnormal_lymphocyte: 30413-9
  plasma_cell: 13047-6
  nrbc_per_100_wbc: 19048-8
  neutrophil_absolute: 26499-4
  band_absolute: 26507-4
  lymphocyte_absolute: 26474-7
  monocyte_absolute: 26484-6
  eosinophil_absolute: 26449-9
  basophil_absolute: 26444-0
  metamyelocyte_absolute: 30433-7
  myelocyte_absolute: 30446-9
  promyelocyte_absolute: 26523-1
  blast_absolute: 30376-8
  variant_lymphocyte_absolute: 26477-0
  abnormal_lymphocyte_absolute: 30412-1
  plasma_cell_absolute: 30458-4
