package cases

var scans = family{}
