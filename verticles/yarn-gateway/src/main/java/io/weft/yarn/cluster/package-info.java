/** Weft's apps, nodes and queues in YARN's terms. Its calls block, unless they return a future. */
@NullMarked
package io.weft.yarn.cluster;

import org.jspecify.annotations.NullMarked;
