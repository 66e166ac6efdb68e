/**
 * The ResourceManager as its clients see it: typed calls that each say whose request they are, and
 * that ask {@link io.weft.rm.access.AccessPolicy} before they act. Begin with {@link
 * io.weft.rm.service.ResourceManagerService}.
 */
@NullMarked
package io.weft.rm.service;

import org.jspecify.annotations.NullMarked;
