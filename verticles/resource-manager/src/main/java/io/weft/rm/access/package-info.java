@NullMarked
package io.weft.rm.access;

import org.jspecify.annotations.NullMarked;
