from station.workflows.declaration import Declaration, Input, Mark, ObjectType, WorkflowSettings


class SporeSettings(WorkflowSettings, frozen=True):
    darker_than: int = 110


DECLARATION = Declaration(
    name="spores",
    settings=SporeSettings,
    noun=("spore", "spores"),
    object_types=(ObjectType("dwarf", "d", "#117733"), ObjectType("giant", "g", "#aa4499")),
    quantities=("giants",),
    marks=(Mark("bud", "buds"),),
    inputs=(Input("volume", "Volume", "mL", 0.1, 100),),
)
