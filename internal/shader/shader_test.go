package shader_test

import (
	"fmt"
	"io/fs"
	"math"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/shader"
	"github.com/weft/weft/internal/shader/ir"
)

func TestModuleHoldsOnlyWhatIsReached(t *testing.T) {
	module := compile(t, `
		import package::nowhere::nothing;
		override UNSET: u32;
		struct Outer { inner: Inner }
		struct Inner { value: f32 }
		struct Sizes { rows: u32, unused: u32, scale: f32 }
		var<storage, read_write> y: array<f32>;
		var<storage, read> x: array<f32>;
		var<storage, read> dropped: array<f16>;
		var<uniform> sizes: Sizes;
		var<workgroup> unreached: array<f32, UNSET>;
		var<private> state = Outer(Inner(2));
		fn broken() { nothing(); }
		fn outer() -> f32 { return inner() + state.inner.value; }
		fn inner() -> f32 { return select(x[0], f32(dropped[0]), false) * sizes.scale; }
	`+kernel("if false { broken(); } y[sizes.rows] = outer();"))

	assert.Equal(t, []string{"y", "x"}, names(module.Tensors))
	assert.True(t, module.Tensors[0].Writable)
	assert.False(t, module.Tensors[1].Writable)
	assert.Equal(t, []string{"rows", "scale"}, names(module.Params))
	assert.Equal(t, []string{"state"}, names(module.Globals))
	assert.Equal(t, "Outer[Inner[2f]]", dump(module.Globals[0].Init))
	assert.Equal(t, []string{"Inner", "Outer"}, names(module.Structs))
	assert.Equal(t, []string{"inner", "outer", "main"}, names(module.Functions))
	assert.Zero(t, module.Needs)
}

func TestNeeds(t *testing.T) {
	withInput := func(body string) string {
		return "@compute @workgroup_size(1) fn main(@builtin(subgroup_size) lanes: u32) {" + body + "}"
	}
	left := ir.Fragment{Use: ir.Left, Elem: ir.F16, Rows: 16, Cols: 8}
	for source, want := range map[string]ir.Needs{
		"enable f16;" + kernel("let a = f32(1h);"):            {},
		"struct S { a: vec2h }" + kernel("var s: S;"):         {F16: true},
		kernel("subgroupBarrier();"):                          {Subgroups: true},
		withInput("_ = lanes;"):                               {Subgroups: true},
		withInput("@if(false) _ = lanes;"):                    {},
		kernel("var a = subgroup_matrix_left<f16, 8, 16>();"): {F16: true, Subgroups: true, Fragments: []ir.Fragment{left}},
	} {
		assert.Equal(t, want, compile(t, source).Needs, source)
	}
}

func TestImports(t *testing.T) {
	files := testdata(t)
	for path, file := range (sources{
		"formats/rows.wgsl":  "const WIDTH = 1u;",
		"formats/tiles.wgsl": "import package::main::BASE; const WIDTH = BASE + 1; const_assert package::main::WIDTH == 8;",
		"formats/any.wgsl": `
			import package::lib::sizes::SIDE;
			@if(SIDE > 4) import super::tiles::WIDTH;
			@else import super::rows::WIDTH;`,
		"main.wgsl": `
			import package::{lib::shapes::{AREA as CELLS, twice}, formats};
			import package::lib::shapes as s;
			const BASE = 7u;
			const WIDTH = formats::any::WIDTH;
			var<private> tile: s::Tile;
			@compute @workgroup_size(CELLS, WIDTH, package::lib::sizes::SIDE)
			fn main() { tile[0] = twice(s::twice(1)); }`,
	}).fs() {
		files[path] = file
	}

	for side, want := range map[int][3]int{2: {4, 1, 2}, 5: {25, 8, 5}} {
		module, err := shader.Compile(files, "main.wgsl", shader.Options{Constants: map[string]any{"SIDE": side}})
		require.NoError(t, err)
		assert.Equal(t, want, module.WorkgroupSize)
		assert.Equal(t, ir.Array{Elem: ir.F32, Len: side * side}, module.Globals[0].Type)
		assert.Equal(t, []string{"twice", "main"}, names(module.Functions))
	}
}

func TestNamesChangeOnlyOnAClash(t *testing.T) {
	module := sources{
		"a/lib.wgsl": "fn load() {} fn count() {} fn alone() { let total = 1; let min = 2; }",
		"b/lib.wgsl": "fn load() {} fn max() {}",
		"main.wgsl": "import package::{a, b}; var<uniform> count: u32; var<private> total: u32;" +
			kernel("a::lib::load(); b::lib::load(); a::lib::count(); b::lib::max(); a::lib::alone(); total = count;"),
	}.compile(t, shader.Options{})

	assert.Equal(t, []string{"lib_load", "lib_load_1", "lib_count", "lib_max", "alone", "main"}, names(module.Functions))
	assert.Equal(t, []string{"count"}, names(module.Params))
	assert.Equal(t, []string{"total"}, names(module.Globals))
	assert.Equal(t, "[(Let total_1:i32 1i) (Let min_1:i32 2i)]", dump(module.Functions[4].Body))
}

func TestOverrides(t *testing.T) {
	const refused = ""
	cases := []struct {
		decl  string
		given any
		want  string
	}{
		{": bool", true, "true"},
		{": u32", 7, "7u"},
		{": u32", uint32(math.MaxUint32), "4294967295u"},
		{": u32", 8.0, "8u"},
		{": i32", int32(-3), "-3i"},
		{": f32", 2, "2f"},
		{": f32", 0.1, "0.1f"},
		{": f16", float32(2049), "2048h"},
		{" = 1", 5, "5i"},
		{": u32 = missing", 5, "5u"},
		{": u32", -1, refused},
		{": i32", uint32(1 << 31), refused},
		{": u32", 1.5, refused},
		{": u32", 1e30, refused},
		{": u32", true, refused},
		{": bool", 1, refused},
		{": f32", 1e39, refused},
		{": f32", math.NaN(), refused},
		{": f32", "1", refused},
	}
	for _, test := range cases {
		t.Run(fmt.Sprintf("N%s given %v", test.decl, test.given), func(t *testing.T) {
			files := sources{"main.wgsl": "override N" + test.decl + ";" + kernel("let n = N;")}.fs()
			options := shader.Options{Constants: map[string]any{"N": test.given, "UNKNOWN": struct{}{}}}
			module, err := shader.Compile(files, "main.wgsl", options)
			if test.want == refused {
				assert.ErrorContains(t, err, "main.wgsl:1:10: the override N ")
				return
			}
			require.NoError(t, err)
			assert.Equal(t, test.want, dump(module.Entry.Body[0].(*ir.Let).Init))
		})
	}
}

func TestOverrideDefaultsFollowOtherOverrides(t *testing.T) {
	files := sources{"main.wgsl": "override B = A * 2; @id(0) override A: u32; @compute @workgroup_size(A, B) fn main() {}"}
	module := files.compile(t, shader.Options{Constants: map[string]any{"A": 3}})
	assert.Equal(t, [3]int{3, 6, 1}, module.WorkgroupSize)
}

func TestSplitGrid(t *testing.T) {
	files := sources{"main.wgsl": `
		struct Grid { @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) size: vec3u }
		@compute @workgroup_size(8, 2)
		fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) index: u32, grid: Grid) {
			if false { return; } else { _ = array(id, grid.group)[index]; }
		}`}

	whole := files.compile(t, shader.Options{})
	assert.Empty(t, whole.Params)
	assert.Equal(t, []string{"id", "index", "workgroup_id", "num_workgroups"}, names(whole.Entry.Params))
	assert.Equal(t, "(Let grid:Grid Grid[workgroup_id num_workgroups])", dump(whole.Entry.Body[0]))

	split := files.compile(t, shader.Options{SplitGrid: true})
	assert.Equal(t, []string{ir.GridBaseParam, ir.GridSizeParam}, names(split.Params))
	var inputs []ir.Input
	for _, param := range split.Entry.Params {
		inputs = append(inputs, param.Input)
	}
	assert.Equal(t, []ir.Input{ir.GlobalInvocationID, ir.LocalInvocationIndex, ir.WorkgroupID}, inputs)
	assert.Equal(t,
		"(Let id:vec3<u32> (Binary + global_invocation_id (Binary * *weft_grid_base vec3<u32>[8u 2u 1u])))",
		dump(split.Entry.Body[0]))
	assert.Equal(t,
		"(Let grid:Grid Grid[(Binary + workgroup_id *weft_grid_base) *weft_grid_size])",
		dump(split.Entry.Body[1]))
}

type countingFS struct {
	fs.FS
	opens atomic.Int32
}

func (c *countingFS) Open(name string) (fs.File, error) {
	c.opens.Add(1)
	return c.FS.Open(name)
}

func TestLibraryParsesOnceForConcurrentCompiles(t *testing.T) {
	files := &countingFS{FS: sources{
		"lib.wgsl":  "override N: u32; fn main() {}",
		"main.wgsl": "import package::lib; @compute @workgroup_size(lib::N) fn main() { lib::main(); }",
	}.fs()}
	library := shader.NewLibrary(files)

	var group sync.WaitGroup
	for n := 1; n <= 16; n++ {
		group.Go(func() {
			module, err := library.Compile("main.wgsl", shader.Options{Constants: map[string]any{"N": n}})
			if assert.NoError(t, err) {
				assert.Equal(t, n, module.WorkgroupSize[0])
				assert.Equal(t, []string{"lib_main", "main_main"}, names(module.Functions))
			}
		})
	}
	group.Wait()
	assert.EqualValues(t, 2, files.opens.Load())
}

func ExampleCompile() {
	files := sources{"scale.wgsl": `
		override THREADS: u32 = 256;
		var<uniform> factor: f32;
		var<storage, read_write> y: array<f32>;

		@compute @workgroup_size(THREADS)
		fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] *= factor; }`,
	}.fs()

	module, err := shader.Compile(files, "scale.wgsl", shader.Options{Constants: map[string]any{"THREADS": 64}})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(module.WorkgroupSize, module.Tensors[0].Name, module.Params[0].Name)
	// Output: [64 1 1] y factor
}

func BenchmarkCompileUnrolledTile(b *testing.B) {
	library := shader.NewLibrary(sources{"main.wgsl": `
		var<workgroup> tile: array<vec4f, 1024>;
		@compute @workgroup_size(64)
		fn main(@builtin(local_invocation_index) lane: u32) {
			var sums: array<array<f32, 8>, 8>;
			@unroll for (var i = 0u; i < 8; i++) {
				@unroll for (var j = 0u; j < 8; j++) { sums[i][j] += dot(tile[lane * 8 + i], tile[512 + lane * 8 + j]); }
			}
		}`,
	}.fs())
	for b.Loop() {
		_, err := library.Compile("main.wgsl", shader.Options{})
		require.NoError(b, err)
	}
}
