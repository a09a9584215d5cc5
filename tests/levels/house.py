"""Makes the levels in this folder: `blender --background --python tests/levels/house.py`.

house.glb is 64 m of ground with a house of two storeys, open to the south and the east, whose stairs
rise westwards outside it. marked-house.glb adds a marker of each kind, a lamp and a tiled texture.
"""

from math import radians
from pathlib import Path

import bpy


def spot(x, y, z):
    """A point of a zone, in Blender's axes."""
    return (x, -z, y)


def box(name, low, high, **properties):
    bpy.ops.mesh.primitive_cube_add(size=1, location=spot(*((a + b) / 2 for a, b in zip(low, high))))
    made = bpy.context.object
    made.scale = [abs(side) for side in spot(*(b - a for a, b in zip(low, high)))]
    return named(made, name, properties)


def empty(name, at, radius=1, turn=0, **properties):
    bpy.ops.object.empty_add(location=spot(*at), rotation=(0, 0, radians(turn)))
    bpy.context.object.scale = [radius] * 3
    return named(bpy.context.object, name, properties)


def named(made, name, properties):
    made.name = name
    for key, value in properties.items():
        made[key] = value
    return made


def tiles():
    image = bpy.data.images.new("tiles", 2, 2)
    image.pixels = [1, 1, 1, 1, 0.2, 0.3, 0.6, 1, 0.2, 0.3, 0.6, 1, 1, 1, 1, 1]
    material = bpy.data.materials.new("tiles")
    material.use_nodes = True
    nodes = material.node_tree.nodes
    coordinates = nodes.new("ShaderNodeTexCoord")
    mapping = nodes.new("ShaderNodeMapping")
    mapping.inputs["Scale"].default_value = (64, 64, 1)
    texture = nodes.new("ShaderNodeTexImage")
    texture.image = image
    link = material.node_tree.links.new
    link(coordinates.outputs["UV"], mapping.inputs["Vector"])
    link(mapping.outputs["Vector"], texture.inputs["Vector"])
    link(texture.outputs["Color"], nodes["Principled BSDF"].inputs["Base Color"])
    return material


def export(name):
    path = str(Path(__file__).with_name(name))
    bpy.ops.export_scene.gltf(filepath=path, export_extras=True, export_lights=True)


bpy.ops.wm.read_factory_settings(use_empty=True)

ground = box("Ground", (0, -1, 0), (64, 0, 64))
box("Upper floor", (20, 3.7, 20), (36, 4, 32))
box("Roof", (20, 8, 20), (36, 8.3, 32))
box("North wall", (20, 0, 19.7), (36, 8, 20))
box("West wall", (19.7, 0, 20), (20, 8, 32))
for step in range(16):
    box("Step", (43.5 - step / 2, 0, 22), (44 - step / 2, (step + 1) / 4, 26))
box("Pillar", (29, 0, 43), (31, 5, 45))
box("Plinth", (48, 0, 48), (52, 3, 52))
for low, high in [((6, 46), (14, 47)), ((6, 53), (14, 54)), ((6, 46), (7, 54)), ((13, 46), (14, 54))]:
    box("Vault", (low[0], 0, low[1]), (high[0], 3, high[1]))
box("decor:Curtain", (50, 0, 4), (50.2, 3, 12))
box("Glass", (56, 0, 4), (56.2, 3, 12), collision="only")
empty("start", (32, 0, 58))
export("house.glb")

ground.data.materials.append(tiles())
bpy.ops.object.light_add(type="POINT", location=spot(28, 7, 26))
empty("camp:rat", (26, 4, 26), radius=2, count=3.0)
empty("camp:rat", (26, 0, 26))
empty("Shopkeeper", (24, 0, 23), turn=90, npc="hermit")
empty("place:attic", (32, 4, 28), radius=3)["name"] = "the Attic"
empty("portal:town", (10, 0, 10), level=2)
export("marked-house.glb")
