/* The systems of coordinates that a grid may have. */
#ifndef SUPPORT_COORDINATES_H
#define SUPPORT_COORDINATES_H

enum coordinates { CARTESIAN, POLAR, AXISYMMETRIC, SPHERICAL, GEOGRAPHIC };
#define COORDINATE_NAMES "cartesian polar axisymmetric spherical geographic"

#endif
