@NullMarked
package io.weft.cluster.bus;

import org.jspecify.annotations.NullMarked;
