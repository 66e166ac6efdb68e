/**
 * The Weft master of a YARN app, which runs the app's ApplicationMaster (AM) and turns the AM's
 * resource requests into asks. Begin with {@link io.weft.yarn.master.YarnMaster}. This package uses
 * no type of Hadoop's.
 */
@NullMarked
package io.weft.yarn.master;

import org.jspecify.annotations.NullMarked;
