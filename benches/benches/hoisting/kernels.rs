//! Hand-tiled kernels that read and write their output tile in every step of the inner loop.

/// Rows and columns of `f32`.
pub type Tile = [usize; 2];

/// The output has this shape, and fits the first-level cache.
const ROWS: usize = 24;
const COLUMNS: usize = 32;

const PEAK_TRIPS: usize = 8192;

pub const HAND_TILED: [(&str, &str); 2] = [
    ("6x16 on memrefs", include_str!("../../../tests/files/guard/matmul-memref.mlir")),
    ("6x16 on tensors", include_str!("../../../tests/files/guard/matmul-tensor.mlir")),
];

#[derive(Clone, Copy)]
pub enum Sweep {
    Matmul,
    /// One-dimensional and depthwise, with the channels last.
    Convolution,
    ColumnSum,
}

impl Sweep {
    pub const ALL: [Self; 3] = [Self::Matmul, Self::Convolution, Self::ColumnSum];

    pub fn name(self) -> &'static str {
        match self {
            Self::Matmul => "matmul",
            Self::Convolution => "convolution",
            Self::ColumnSum => "column sum",
        }
    }

    /// The inputs and then the output. The first size of `%b` is the trip count.
    pub fn shapes(self, trips: usize) -> Vec<Vec<usize>> {
        let inputs = match self {
            Self::Matmul => vec![vec![ROWS, trips], vec![trips, COLUMNS]],
            Self::Convolution => vec![vec![ROWS + trips - 1, COLUMNS], vec![trips, COLUMNS]],
            Self::ColumnSum => vec![vec![trips, ROWS, COLUMNS]],
        };
        [inputs, vec![vec![ROWS, COLUMNS]]].concat()
    }

    pub fn text(self, [rows, columns]: Tile) -> String {
        let (column, row) = (format!("vector<{rows}xf32>"), format!("vector<{columns}xf32>"));
        let read_row = format!(
            "%row = vector.transfer_read %b[%k, %j], %pad {{in_bounds = [true]}} : !b, {row}"
        );
        let (a, b, step) = match self {
            Self::Matmul => (
                format!("%a: memref<{ROWS}x?xf32>,"),
                format!("?x{COLUMNS}"),
                format!(
                    "%column = vector.transfer_read %a[%i, %k], %pad
                         {{in_bounds = [true], permutation_map = affine_map<(i, k) -> (i)>}}
                         : memref<{ROWS}x?xf32>, {column}
                     {read_row}
                     %sum = vector.outerproduct %column, %row, %acc : {column}, {row}"
                ),
            ),
            Self::Convolution => (
                format!("%a: memref<?x{COLUMNS}xf32>,"),
                format!("?x{COLUMNS}"),
                format!(
                    "%at = arith.addi %i, %k : index
                     %window = vector.transfer_read %a[%at, %j], %pad {{in_bounds = [true, true]}}
                         : memref<?x{COLUMNS}xf32>, !tile
                     {read_row}
                     %weights = vector.broadcast %row : {row} to !tile
                     %sum = vector.fma %window, %weights, %acc : !tile"
                ),
            ),
            Self::ColumnSum => (
                String::new(),
                format!("?x{ROWS}x{COLUMNS}"),
                "%x = vector.transfer_read %b[%k, %i, %j], %pad {in_bounds = [true, true]} : !b, !tile
                 %sum = arith.addf %acc, %x : !tile"
                    .into(),
            ),
        };
        format!(
            "!b = memref<{b}xf32>
             !c = memref<{ROWS}x{COLUMNS}xf32>
             !tile = vector<{rows}x{columns}xf32>
             func.func @kernel({a} %b: !b, %c: !c) {{
               %c0 = arith.constant 0 : index
               %pad = arith.constant 0.0 : f32
               %trips = memref.dim %b, %c0 : !b
               affine.for %i = 0 to {ROWS} step {rows} {{
                 affine.for %j = 0 to {COLUMNS} step {columns} {{
                   affine.for %k = 0 to %trips {{
                     %acc = vector.transfer_read %c[%i, %j], %pad {{in_bounds = [true, true]}} : !c, !tile
                     {step}
                     vector.transfer_write %sum, %c[%i, %j] {{in_bounds = [true, true]}} : !tile, !c
                   }}
                 }}
               }}
               return
             }}"
        )
    }
}

pub fn peak_flops(lanes: usize) -> f64 {
    (2 * 12 * lanes * PEAK_TRIPS) as f64
}

/// Twelve independent chains of multiply-adds in registers: enough to hide their latency.
pub fn peak(lanes: usize) -> String {
    format!(
        "!sums = vector<12x{lanes}xf32>
         func.func @kernel(%m: memref<14x{lanes}xf32>) {{
           %first = affine.vector_load %m[0, 0] : memref<14x{lanes}xf32>, !sums
           %row_a = affine.vector_load %m[12, 0] : memref<14x{lanes}xf32>, vector<{lanes}xf32>
           %row_b = affine.vector_load %m[13, 0] : memref<14x{lanes}xf32>, vector<{lanes}xf32>
           %a = vector.broadcast %row_a : vector<{lanes}xf32> to !sums
           %b = vector.broadcast %row_b : vector<{lanes}xf32> to !sums
           %last = affine.for %k = 0 to {PEAK_TRIPS} iter_args(%sums = %first) -> !sums {{
             %next = vector.fma %a, %b, %sums : !sums
             affine.yield %next : !sums
           }}
           affine.vector_store %last, %m[0, 0] : memref<14x{lanes}xf32>, !sums
           return
         }}"
    )
}
