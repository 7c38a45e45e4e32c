package cases

var hadamards = family{}
