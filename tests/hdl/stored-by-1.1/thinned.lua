output("y", module("thin.v"){ a = sng(input("a")) }.y)
exact(function(v) return v.a / 2 end)
