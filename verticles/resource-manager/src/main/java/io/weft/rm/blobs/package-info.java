@NullMarked
package io.weft.rm.blobs;

import org.jspecify.annotations.NullMarked;
