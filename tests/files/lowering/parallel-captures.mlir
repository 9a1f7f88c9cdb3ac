// The outlined body gets vectors, masks, narrow scalars and views, and has an alloca of its own
// that is too large for a frame.
memref.global "private" @seed : memref<i16> = dense<-7>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %cell = memref.get_global @seed : memref<i16>
  %seed = memref.load %cell[] : memref<i16>
  %steps = arith.constant dense<[1, 2, 3, 4, 5]> : vector<5xi16>
  %seeds = vector.broadcast %seed : i16 to vector<5xi16>
  %row = arith.muli %seeds, %steps : vector<5xi16>
  %mask = vector.create_mask %c3 : vector<5xi1>
  %out = memref.alloc(%c3) : memref<?x4x5xi16>
  %zeros = arith.constant dense<0> : vector<3x4x5xi16>
  vector.transfer_write %zeros, %out[%c0, %c0, %c0] : vector<3x4x5xi16>, memref<?x4x5xi16>
  scf.forall (%i, %j) = (1, 0) to (%c3, 4) step (1, 3) {
    %own = memref.alloca() : memref<40000xi16>
    %sum = arith.addi %i, %j : index
    %narrow = arith.index_cast %sum : index to i16
    %offset = vector.broadcast %narrow : i16 to vector<5xi16>
    %value = arith.addi %row, %offset : vector<5xi16>
    vector.store %value, %own[%j] : memref<40000xi16>, vector<5xi16>
    memref.store %seed, %own[%sum] : memref<40000xi16>
    %changed = vector.load %own[%j] : memref<40000xi16>, vector<5xi16>
    vector.transfer_write %changed, %out[%i, %j, %c0], %mask : vector<5xi16>, memref<?x4x5xi16>
  }
  %all = vector.transfer_read %out[%c0, %c0, %c0], %seed : memref<?x4x5xi16>, vector<3x4x5xi16>
  vector.print %all : vector<3x4x5xi16>
  return
}
