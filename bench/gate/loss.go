package main

// lossPercent is what the subject loses at the slowed cell. The study overlays this
// file to build the slower subject, so that the rebuilt commit still loses nothing.
var lossPercent = 0
