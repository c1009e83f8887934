// D2Q9 streaming and collision, on an array of structs with periodic edges.
#define SPEEDS 9

typedef struct { float speeds[SPEEDS]; } Cell;
typedef struct { int nx; int ny; float omega; } Parameters;

constant int DX[SPEEDS] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constant int DY[SPEEDS] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant int OPPOSITE[SPEEDS] = {0, 3, 4, 1, 2, 7, 8, 5, 6};

kernel void lattice_boltzmann(global const Cell *cells, global Cell *next, global const int *solid,
                              Parameters p) {
  const int x = get_global_id(0), y = get_global_id(1);
  Cell in;
  float density = 0.f, ux = 0.f, uy = 0.f;
  for (int k = 0; k < SPEEDS; k++) {
    const int from = (y - DY[k] + p.ny) % p.ny * p.nx + (x - DX[k] + p.nx) % p.nx;
    in.speeds[k] = cells[from].speeds[k];
    density += in.speeds[k];
    ux += DX[k] * in.speeds[k];
    uy += DY[k] * in.speeds[k];
  }
  global Cell *out = &next[y * p.nx + x];
  if (solid[y * p.nx + x]) {
    for (int k = 0; k < SPEEDS; k++) out->speeds[k] = in.speeds[OPPOSITE[k]];
    return;
  }
  ux /= density;
  uy /= density;
  for (int k = 0; k < SPEEDS; k++) {
    const float weight = k == 0 ? 4.f / 9.f : k < 5 ? 1.f / 9.f : 1.f / 36.f;
    const float u = DX[k] * ux + DY[k] * uy;
    const float rest = weight * density * (1.f + 3.f * u + 4.5f * u * u - 1.5f * (ux * ux + uy * uy));
    out->speeds[k] = in.speeds[k] + p.omega * (rest - in.speeds[k]);
  }
}
