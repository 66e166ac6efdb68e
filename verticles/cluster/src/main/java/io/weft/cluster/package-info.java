/** The control bus, and the plumbing on disk, that ResourceManager and NodeManager share. */
@NullMarked
package io.weft.cluster;

import org.jspecify.annotations.NullMarked;
