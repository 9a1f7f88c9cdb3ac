#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
#map2 = affine_map<(d0, d1) -> ()>
#map3 = affine_map<(d0, d1) -> (d0)>
#map4 = affine_map<(d0, d1) -> (d0, 0)>
module {
  func.func @main_graph(%arg0: tensor<?x2xf32>) -> tensor<?x3xf32> {
    %c0 = arith.constant 0 : index
    %cst = arith.constant 0.000000e+00 : f32
    %c0_i64 = arith.constant 0 : i64
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense<5.000000e-01> : tensor<f32>
    %cst_2 = arith.constant dense<1.000000e+00> : tensor<f32>
    %cst_3 = arith.constant dense<1.41421354> : tensor<f32>
    %cst_4 = arith.constant dense<[[1.21939957, -1.52877843], [2.34037924, -2.30546689], [-0.948128461, 0.594941318], [-3.28466487, -3.31755257], [-2.13808537, -0.698678076], [0.0102565456, 2.56745911], [-1.15168834, 1.54271424], [-2.44918728, -1.08746445], [-2.00940609, -0.615726649], [1.80477273, -1.51619029], [0.293083519, 2.54434228], [0.0996001139, 1.15111971], [-3.67255807, -2.15632892], [0.0854202732, 1.36420894], [-1.76833761, -1.33358848], [1.50029039, 2.531750e-01]]> : tensor<16x2xf32>
    %cst_5 = arith.constant dense<[1.59150887, 0.651257574, 1.01381207, 0.670888721, 0.927989184, -0.146059752, 1.53496242, 0.657062769, 0.944680094, 0.62969011, 0.259063572, 1.64444876, 0.588019669, 1.3980006, 1.14585519, 2.0690074]> : tensor<16xf32>
    %cst_6 = arith.constant dense<"0x9F5A15BF99BA1EC05313383F0DE727C07FCC6A3E07E8BCBFD9029E3FAC0D22BE99C1E63C9D9196BFFFF715BFD1BA4A3FDD43FEBF3E6C413FECB129BE40362A3F971D993DD17D8EBE30A9C73DA29EFB3EA63CBABE96ADBB3F857F11BE398E0ABF6C1073BE21AA373ED2067B3FCE7C693E5FF2A63E6744D4BC9277823EB524C0BE519196BE7C7A1CC08F4A3B3F2C1426C0C6B7A03D0C7EB0BF0C48623F885861BE7C32CA3CDEF0BABFF6E522BFBD31853FAD7D1AC045FC983F67A6CBBD8B2CDA3E94123A3FA0F668BE34A7BF3EB8996FBF76B786BE0D64B93EA74EC13ED99ABCBEA1A3EEBDAEF406BEAFC2DF3E3A3F353FD5BCA2BF111A0D3F8DD0CE3D6D174F3FCC126A3FE6180840583602C0132D9F3DE70052BFB4A4333F64599FBFC6ED65BE054D64BF58F5D43FADC9F23E276516BFDC4E633EDDF352BE059711BFF1496F3F72D7243E784E00C0C85AE43E7F56B9BF8D2EF13E8D6273BF5529D63E800A583D3716FE3E8FD164BF41FA94BE41F49D3ECEDE42BF2CFDAD3EFD42F0BDA953393F7794763C41C89ABFC53F323F8DE90D408B18B23F3422D5BF6FB558BE530EAC3FB82BBC3F8B66F3BB5348D9BFB82F67BF4DC6CA3F49F633BF7A43A23F95758CBF8A5326BFC4B432BFD56F933F22CAEABF73928DBFBA000B402A95813FE25A4DBFBDC821BF3B3A5ABFB1BE0B407E6D5A3FF2212BBFD687B83F1C5904C0ABF79ABC47B0C93EF68D8ABD65E4B63D3D66E53F758F423F6D48D9BFA2C127BED91D8C3F2D0C513F36D1D83EA4E195BF2CFDBFBEF85C983F05BEB9BE24A4583F653B78BD7FB193BE8019493F5D9E64BE4917B53EB809163F4584A8BE8626433E14F62F3F31E5F53ECE86BF3E90DF5CBFAD0509BFD9C23A3EDBDF9EBE5BD22E3D303212BFA51985BF891BA3BEEA181E3F360DD43F32CB713F306ED4BADB07323E4081C03FE2345D3F972B73BFCDE8FEBD69FB00BFBBFB1B40899E0ABF054C523F6388A2BF51CEB3BF40E96A3FBC52403F97580E407131AD3FB68BC7BDCA86FD3E6AFB9D3F6151883F3C1C40BFE9BA8ABE908055BF2BD51340B39649BFCA82553F77E5B7BFC9C2C23D420E473F1DEF6FBD8582AA3F00871F3F895EA13F6793243CEB88293F76E1F33E22D4233FEDB4C03ED24E613D064C373F5F32A23D74AC143EFE191D3E6D95B43F14A4A13DACE7103F2EB4CABF7F081EBF21919BBE273DC33E5C7DABBF5350C7BEDE353C3E8AD91FBD79FD703F8D01E7BFE6AE033FA99B92BE1D16C43FBC7ECBBF716848BFB979963E82B1A43F8953B93F3F3E803EB659BA3E4712B83F5D36A43F810273BFB2CEBC3E4D40DBBD226E0640296035BE64AF673FA59CB2BFD9E4FFBE4AAFE0BFB454593F93797A3F33207E3FF0537FBF3E264E3FD4A12A3F1AA8443F08C646BF10315ABF9E0547BEC983AA3F11E6C23DFD8A1B3FE39E4ABF"> : tensor<16x16xf32>
    %cst_7 = arith.constant dense<[0.444435656, 0.0955481752, 0.411664546, 0.47830084, 0.0069389469, 0.450238347, 0.599191427, -0.351375133, 4.908530e-01, -0.291263729, -0.560264528, -0.706112682, -0.335410357, 0.950558662, -0.787840783, 0.159755081]> : tensor<16xf32>
    %cst_8 = arith.constant dense<[[0.413668394, -0.0969366878, 0.633787572, 0.54048872, -2.679180e+00, 0.273623019, -1.95618594, -1.072600e+00, -1.18917501, -0.575432956, 1.68533862, 1.60981226, -1.05137444, 1.36176193, 1.71507406, -1.54001832], [1.943344, -0.756083369, 2.0020318, -0.716847598, 1.60252273, 0.868833303, 0.240988046, -2.20704508, 0.453485548, 0.4626849, -0.301273555, -1.13621104, -0.0203034412, -1.14501381, -0.498105228, 1.03986561], [-1.93606484, 0.796733796, -2.24778819, 0.421016216, -0.598204732, -1.41461027, 1.38421106, 2.02658343, 0.942400276, -3.208520e-01, -1.14496887, -2.60528016, 0.581677675, 0.255663663, -0.919065058, -0.245204613]]> : tensor<3x16xf32>
    %cst_9 = arith.constant dense<[-0.259239525, 0.268481731, 0.183236137]> : tensor<3xf32>
    %0 = tensor.empty() : tensor<2x16xf32>
    %transposed = linalg.transpose ins(%cst_4 : tensor<16x2xf32>) outs(%0 : tensor<2x16xf32>) permutation = [1, 0] 
    %dim = tensor.dim %arg0, %c0 : tensor<?x2xf32>
    %1 = tensor.empty(%dim) : tensor<?x16xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %3 = linalg.matmul ins(%arg0, %transposed : tensor<?x2xf32>, tensor<2x16xf32>) outs(%2 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%3, %cst_5 : tensor<?x16xf32>, tensor<16xf32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.addf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x16xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%4, %cst_3 : tensor<?x16xf32>, tensor<f32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.divf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x16xf32>
    %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%5 : tensor<?x16xf32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %34 = math.erf %in : f32
      linalg.yield %34 : f32
    } -> tensor<?x16xf32>
    %7 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%6, %cst_2 : tensor<?x16xf32>, tensor<f32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.addf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x16xf32>
    %8 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%4, %7 : tensor<?x16xf32>, tensor<?x16xf32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.mulf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x16xf32>
    %9 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%8, %cst_1 : tensor<?x16xf32>, tensor<f32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.mulf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x16xf32>
    %10 = tensor.empty() : tensor<16x16xf32>
    %transposed_10 = linalg.transpose ins(%cst_6 : tensor<16x16xf32>) outs(%10 : tensor<16x16xf32>) permutation = [1, 0] 
    %11 = linalg.matmul ins(%9, %transposed_10 : tensor<?x16xf32>, tensor<16x16xf32>) outs(%2 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %12 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%11, %cst_7 : tensor<?x16xf32>, tensor<16xf32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.addf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x16xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%12, %cst_3 : tensor<?x16xf32>, tensor<f32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.divf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x16xf32>
    %14 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%13 : tensor<?x16xf32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %34 = math.erf %in : f32
      linalg.yield %34 : f32
    } -> tensor<?x16xf32>
    %15 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%14, %cst_2 : tensor<?x16xf32>, tensor<f32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.addf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x16xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%12, %15 : tensor<?x16xf32>, tensor<?x16xf32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.mulf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x16xf32>
    %17 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%16, %cst_1 : tensor<?x16xf32>, tensor<f32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.mulf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x16xf32>
    %18 = tensor.empty() : tensor<16x3xf32>
    %transposed_11 = linalg.transpose ins(%cst_8 : tensor<3x16xf32>) outs(%18 : tensor<16x3xf32>) permutation = [1, 0] 
    %19 = tensor.empty(%dim) : tensor<?x3xf32>
    %20 = linalg.fill ins(%cst : f32) outs(%19 : tensor<?x3xf32>) -> tensor<?x3xf32>
    %21 = linalg.matmul ins(%17, %transposed_11 : tensor<?x16xf32>, tensor<16x3xf32>) outs(%20 : tensor<?x3xf32>) -> tensor<?x3xf32>
    %22 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%21, %cst_9 : tensor<?x3xf32>, tensor<3xf32>) outs(%19 : tensor<?x3xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.addf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x3xf32>
    %23 = tensor.empty(%dim) : tensor<?xi64>
    %24 = linalg.fill ins(%c0_i64 : i64) outs(%23 : tensor<?xi64>) -> tensor<?xi64>
    %25 = tensor.empty(%dim) : tensor<?xf32>
    %26 = linalg.fill ins(%cst_0 : f32) outs(%25 : tensor<?xf32>) -> tensor<?xf32>
    %27:2 = linalg.generic {indexing_maps = [#map, #map3, #map3], iterator_types = ["parallel", "reduction"]} ins(%22 : tensor<?x3xf32>) outs(%26, %24 : tensor<?xf32>, tensor<?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_12: i64):
      %34 = linalg.index 1 : index
      %35 = arith.index_cast %34 : index to i64
      %36 = arith.maximumf %in, %out : f32
      %37 = arith.cmpf ogt, %in, %out : f32
      %38 = arith.select %37, %35, %out_12 : i64
      linalg.yield %36, %38 : f32, i64
    } -> (tensor<?xf32>, tensor<?xi64>)
    %expanded = tensor.expand_shape %27#0 [[0, 1]] output_shape [%dim, 1] : tensor<?xf32> into tensor<?x1xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel"]} ins(%22, %expanded : tensor<?x3xf32>, tensor<?x1xf32>) outs(%19 : tensor<?x3xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.subf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x3xf32>
    %29 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%28 : tensor<?x3xf32>) outs(%19 : tensor<?x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %34 = math.exp %in : f32
      linalg.yield %34 : f32
    } -> tensor<?x3xf32>
    %30 = tensor.empty(%dim) : tensor<?x1xf32>
    %31 = linalg.fill ins(%cst : f32) outs(%30 : tensor<?x1xf32>) -> tensor<?x1xf32>
    %32 = linalg.generic {indexing_maps = [#map, #map4], iterator_types = ["parallel", "reduction"]} ins(%29 : tensor<?x3xf32>) outs(%31 : tensor<?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %34 = arith.addf %in, %out : f32
      linalg.yield %34 : f32
    } -> tensor<?x1xf32>
    %33 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel"]} ins(%29, %32 : tensor<?x3xf32>, tensor<?x1xf32>) outs(%19 : tensor<?x3xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %34 = arith.divf %in, %in_12 : f32
      linalg.yield %34 : f32
    } -> tensor<?x3xf32>
    return %33 : tensor<?x3xf32>
  }
}

