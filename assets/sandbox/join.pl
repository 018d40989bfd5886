# Enters the network of a running enclosure, and there becomes the command that makes another:
#   join.pl NEIGHBOUR COMMAND...
# NEIGHBOUR is that enclosure's scratch folder. bubblewrap can make a network, but cannot enter one.
use strict;

my ($neighbour, @command) = @ARGV;
require "$neighbour/door/Wire.pm";
my ($SO_PEERCRED, $NS_GET_USERNS) = (17, 0xb701);

sub fail { die "It could not join the network of the room's other side: $!\n" }

# Unlike a process id that was noted earlier, a socket cannot have passed to a stranger.
chdir $neighbour or fail();
my $socket = Wire::dial('socket') // fail();
my $server = unpack 'i', getsockopt($socket, $Wire::SOL_SOCKET, $SO_PEERCRED) // fail();
close $socket;
chdir '/';

# The right to enter a network comes with the user namespace that owns it. Root may be in that one already.
open(my $network, '<', "/proc/$server/ns/net") or fail();
open(my $owner, '<&=', ioctl($network, $NS_GET_USERNS, 0) // fail()) or fail();
my $is_there = (stat $owner)[1] == (stat '/proc/self/ns/user')[1];
for my $namespace ($is_there ? () : $owner, $network) {
  syscall($Wire::SYSCALL{setns}, fileno $namespace, 0) == 0 or fail();
  close $namespace;
}
exec { $command[0] } @command or fail();
