/**
 * What Weft's processes send to each other and store, and the few helpers that all modules share.
 * Begin with {@link io.weft.protocol.Codec}, which writes a record as JSON: the names of a record
 * and of its components are part of the format. Each subpackage holds one topic.
 */
@NullMarked
package io.weft.protocol;

import org.jspecify.annotations.NullMarked;
