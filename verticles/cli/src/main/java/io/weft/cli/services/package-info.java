/**
 * The commands that deploy, scale and roll back services, and that send messages on their event
 * bus. Begin with {@link io.weft.cli.services.DeployCommand}.
 */
@NullMarked
package io.weft.cli.services;

import org.jspecify.annotations.NullMarked;
