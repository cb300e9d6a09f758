struct Row {
  double scale, cells[4];
};
struct Block {
  Row north, east, south, west;
};

__global__ void drain(Block block, float *total) {
  for (;;) {
    atomicAdd(total, 1.0f);
    block = {};
  }
}
