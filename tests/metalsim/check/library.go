package check

// This file lists Apple's standard library.

const (
	scalars        = "{bool,char,uchar,short,ushort,int,uint,long,ulong,half,bfloat,float}"
	packedScalars  = "{char,uchar,short,ushort,int,uint,long,half,bfloat,float}"
	missingScalars = "{llong,ullong,double,quad}"
	mathConstants  = "M_{E,LOG2E,LOG10E,LN2,LN10,PI,PI_2,PI_4,1_PI,2_PI,2_SQRTPI,SQRT2,SQRT1_2}"

	bfloatVersion = 310
)

// What a source may use.
var (
	// builtInTypes need no header and no namespace.
	builtInTypes = setOf(scalars+"{2,3,4}", "packed_"+packedScalars+"{2,3,4}",
		"metal uchar ushort uint ulong {,u}int{8,16,32,64}_t size_t ptrdiff_t {,u}intptr_t")
	bfloatNames = setOf("bfloat {,packed_}bfloat{2,3,4} simdgroup_bfloat8x8")

	// libraryNames are in namespace metal.
	libraryNames = setOf(`
		vec packed_vec array matrix {half,float}{2,3,4}x{2,3,4} numeric_limits fast precise
		enable_if{,_t} conditional{,_t} is_{same,integral,floating_point,signed,unsigned}{,_v}
		remove_{const,cv}{,_t} make_{signed,unsigned,scalar}{,_t} integral_constant {true,false}_type

		clamp mix saturate sign smoothstep step
		abs absdiff addsat subsat clz ctz popcount {extract,insert,reverse}_bits rotate hadd rhadd
		mad24 madhi madsat mul24 mulhi {,f}{min,max}{,3} {,f}median3
		all any select is{finite,inf,nan,normal,ordered,unordered} signbit
		{,a}{sin,cos,tan}{,h} {sin,cos,tan}pi atan2 sincos ceil floor trunc rint round fract modf
		copysign divide exp{,2,10} log{,2,10} fabs fdim fma fmod frexp ilogb ldexp nextafter pow powr sqrt rsqrt
		cross dot distance{,_squared} length{,_squared} normalize faceforward reflect refract determinant transpose
		pack_{float,half}_to_{s,u}norm{4x8,2x16} unpack_{s,u}norm{4x8,2x16}_to_{float,half}

		threadgroup_barrier simdgroup_barrier mem_flags
		simd_{vote,active_threads_mask,all,any,ballot,is_first,broadcast,broadcast_first}
		simd_shuffle{,_up,_down,_xor,_rotate_up,_rotate_down,_and_fill_up,_and_fill_down}
		simd_{sum,product,min,max,and,or,xor} simd_prefix_{in,ex}clusive_{sum,product}
		quad_{broadcast,shuffle,shuffle_up,shuffle_down,shuffle_xor,sum,min,max}
		simdgroup_{matrix,load,store,multiply,multiply_accumulate} simdgroup_{half,bfloat,float}8x8
		make_filled_simdgroup_matrix

		atomic{,_int,_uint,_bool,_ulong,_float} memory_order{,_relaxed}
		atomic_{load,store,exchange,compare_exchange_weak}_explicit atomic_fetch_{add,sub,and,or,xor,min,max}_explicit`)
	// libraryMembers are in its structs and enumerations.
	libraryMembers = setOf(`mem_{none,device,threadgroup,texture} thread_elements vote_t size data front back value type
		lowest epsilon infinity quiet_NaN denorm_min`)
	libraryMacros = setOf(mathConstants+"_{F,H,BF}", `MAX{FLOAT,HALF,BFLOAT} HUGE_VAL{F,H,BF} INFINITY NAN
		{FLT,HALF}_{MAX,MIN,EPSILON} {CHAR,SHRT,INT,LONG}_{MAX,MIN} {UCHAR,USHRT,UINT,ULONG}_MAX METAL_FUNC`)
)

// What a source must not declare at file scope, besides the above.
var (
	// reservedTypes are at file scope in Apple's headers.
	reservedTypes = setOf("simd llong ullong quad complex imaginary packed_{bool,ulong}{2,3,4}",
		"{,packed_}"+scalars+"{8,16}", "vector_"+scalars+"{2,3,4,8,16}",
		"{,packed_,vector_}"+missingScalars+"{2,3,4,8,16}")
	// otherLibraryNames are in namespace metal, for textures, graphics and so on.
	otherLibraryNames = setOf(`access address array_ref bias border_color compare_func component coord
		filter {mag,min,mip}_filter {r,s,t}_address gradient{2d,3d,cube} level lod_clamp min_lod_clamp max_anisotropy
		reduction sampler uniform make_uniform imageblock interpolant mesh topology raytracing tensor extents
		texture{1d,2d,cube}{,_array} texture3d texture_buffer texture2d_ms{,_array} depth{2d,cube}{,_array}
		command_buffer compute_command render_command primitive_type visible_function_table patch_control_point
		discard_fragment dfdx dfdy fwidth quad_vote thread_scope memory_coherence
		bool_constant conjunction disjunction declval vec_elements underlying_type
		is_{arithmetic,class,const,convertible,enum,scalar,vector}`)
)
