// A unit disc. `gmsh -2 disc.geo` makes disc.msh, and `-clscale 0.5` halves the cells' size.
SetFactory("OpenCASCADE");
Disk(1) = {0, 0, 0, 1};
Physical Curve("rim") = {1};
Physical Surface("disc") = {1};
Mesh.MeshSizeMax = 0.05;
