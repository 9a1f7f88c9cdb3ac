memref.global "private" @shape : memref<3xindex> = dense<[2, 3, 3]>

func.func @main() {
  %data = memref.alloc() : memref<12xi32>
  %three = memref.get_global @shape : memref<3xindex>
  %shape = memref.cast %three : memref<3xindex> to memref<?xindex>
  %any = memref.reshape %data(%shape) : (memref<12xi32>, memref<?xindex>) -> memref<*xi32>  // <- error: 12 elements cannot be reshaped to 18
  return
}
