override SIDE: u32 = 4;
