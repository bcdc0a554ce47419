"""What there is to draw, as data only: meshes, nodes, materials, lights and cameras."""
