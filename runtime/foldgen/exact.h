/* Only the output of an earlier foldgen includes this, in place of private headers that are gone.
 */
#error "this file is from an earlier foldgen: generate every spec in this program again"
