// The element types of a kernel's main input and output, as the host chose them.

override IN_F16: bool;
override OUT_F16: bool;

@if(IN_F16) alias In = f16;
@else alias In = f32;

@if(OUT_F16) alias Out = f16;
@else alias Out = f32;
