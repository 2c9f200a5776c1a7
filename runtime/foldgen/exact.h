/* Only an earlier foldgen's output includes this, and the headers that it needs are gone. */
#error "this file is from an earlier foldgen: generate every spec in this program again"
