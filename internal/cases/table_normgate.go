package cases

var normGates = family{}
