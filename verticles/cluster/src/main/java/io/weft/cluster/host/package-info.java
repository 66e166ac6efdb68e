@NullMarked
package io.weft.cluster.host;

import org.jspecify.annotations.NullMarked;
