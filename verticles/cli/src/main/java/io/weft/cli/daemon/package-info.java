/** Assembles verticles into daemons, and daemons into local clusters. All calls block. */
@NullMarked
package io.weft.cli.daemon;

import org.jspecify.annotations.NullMarked;
