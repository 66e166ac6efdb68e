/** YARN's protocols for clients, masters and containers. */
@NullMarked
package io.weft.yarn.rpc;

import org.jspecify.annotations.NullMarked;
