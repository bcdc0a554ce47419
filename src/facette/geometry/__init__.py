"""Arrays in, arrays out: transforms, triangulation, welding, normals and tangents."""
