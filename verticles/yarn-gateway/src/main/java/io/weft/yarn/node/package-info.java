/**
 * YARN's container endpoint and Hadoop's shuffle, as a node service. Of Weft, it sees only the
 * public API.
 */
@NullMarked
package io.weft.yarn.node;

import org.jspecify.annotations.NullMarked;
