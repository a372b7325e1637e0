/* What SciPy, NumPy, py-pde, Devito, MATLAB and Julia call the things that we have. */
#include "support/text.h"

#include <string.h>

/* Ours, and then theirs, each between spaces. */
static const char *const WORDS[][2] = {
    {"dopri5", " rk45 ode45 dp5 tsit5 rkdp "},
    {"bs32", " rk23 ode23 bs3 "},
    {"verner65", " vern6 dop853 "},
    {"ark324", " bdf radau lsoda ode15s kencarp3 "},
    {"imex_euler", " implicit backward_euler impliciteuler "},
    {"euler", " explicit forward_euler rk1 "},
    {"rk4", " runge-kutta runge_kutta rk44 "},
    {"single", " float32 float "},
    {"double", " float64 "},
    {"1j", " i im "},
    {"t", " time "},
    {"dx", " h_x "},
    {"dy", " h_y "},
    {"dz", " h_z "},
    {"laplace", " laplacian lap del2 vector_laplace "},
    {"grad", " gradient "},
    {"div", " divergence "},
    {"curl", " rot "},
    {"d_x", " dx d_dx "},
    {"d_y", " dy d_dy "},
    {"d_z", " dz d_dz "},
    {"d_xx", " dx2 d2_dx2 "},
    {"d_yy", " dy2 d2_dy2 "},
    {"d_zz", " dz2 d2_dz2 "},
    {"integral", " integrate trapz "},
    {"mean", " average "},
    {"min", " minimum fmin "},
    {"max", " maximum fmax "},
    {"log", " ln "},
    {"asin", " arcsin "},
    {"acos", " arccos "},
    {"atan", " arctan "},
    {"atan2", " arctan2 "},
    {"re", " real "},
    {"im", " imag "},
    {"arg", " angle phase "},
    {"conj", " conjugate "},
    {"random", " rand uniform "},
    {"normal", " randn "},
    {"dirichlet", " value "},
    {"neumann", " derivative "},
    {"robin", " mixed "},
    {"rate", " rhs evolution_rate "},
    {"initial", " ic u0 y0 "},
    {"boundary", " bc bcs "},
    {"parameters", " consts constants params "},
    {"points", " shape resolution "},
    {"lower", " origin "},
    {"upper", " extent "},
    {"order", " space_order "},
    {"method", " solver scheme alg "},
    {"start", " t0 t_start "},
    {"end", " t_range t_end t_span tspan tn tfinal "},
    {"steps", " nt time_m "},
    {"max_dt", " max_step dtmax "},
    {"rtol", " reltol tolerance "},
    {"atol", " abstol "},
    {"every", " interval saveat "},
    {"times", " t_eval "},
};

bool is_other_word_for(const char *word, const char *ours) {
  size_t length = strlen(word);
  for (int i = 0; i < COUNT_OF(WORDS) && length; i++)
    for (const char *at = WORDS[i][1]; !strcmp(WORDS[i][0], ours) && (at = strcasestr(at, word)); at++)
      if (at > WORDS[i][1] && at[-1] == ' ' && at[length] == ' ') return true;
  return false;
}
