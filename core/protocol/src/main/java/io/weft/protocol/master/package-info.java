/**
 * The messages between an app's master and the ResourceManager. The master sends {@link
 * io.weft.protocol.master.MasterCall}s, and receives {@link io.weft.protocol.master.MasterEvent}s.
 */
@NullMarked
package io.weft.protocol.master;

import org.jspecify.annotations.NullMarked;
