/**
 * The messages between Weft's processes, and their codec. A record's simple name and its
 * components' names are its wire form.
 */
@NullMarked
package io.weft.protocol;

import org.jspecify.annotations.NullMarked;
