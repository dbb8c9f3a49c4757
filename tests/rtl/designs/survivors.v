// What is no state machine, and must come through unchanged.

module operators(input [7:0] a, b, input signed [5:0] s, t, input [2:0] n, input signed [3:0] k,
    output [8:0] sum, output [7:0] difference, product, left, right, quotient, rest, tenth, power,
    output signed [9:0] wide, arithmetic, signed_quotient, signed_rest, negative, output [9:0] logical,
    output [11:0] tests, output [2:0] window, output [7:0] chain, far);
  assign sum = a + b, difference = a - b - 1, product = a * b, left = a << n, right = a >> n;
  assign quotient = a / (b | 8'd1), rest = a % (b | 8'd2), tenth = a / 10 + a % 4, power = 2 ** n;
  assign wide = s * t + k, arithmetic = s >>> n, logical = s >> n, negative = -s;
  assign signed_quotient = s / (t | 6'sd1), signed_rest = s % 6'sd5;
  assign tests = {s < t, s >= k, a > b, a <= s, s == -3, &a, ~|b, ^a, ~^b, a && n, a[7 - n], a != 300};
  assign window = a[n[1:0] +: 3];
  assign chain = {chain[6:0], 1'b1} & a;
  assign far = a << b;
endmodule

module odd_ports(clk, \in[0] , up, shifted, one, \wire , out, state_next, unused);
  input clk, \in[0] ;
  input [0:3] up;
  input signed [9:6] shifted;
  input [0:0] one;
  input [1:0] unused;
  output reg [-1:2] \wire ;
  output signed [7:0] out;
  output state_next;
  reg constant = 1;
  reg [1:0] state = 0;
  always @(posedge clk) begin
    \wire [-1] <= up[0] ^ \in[0] ;
    \wire [0:2] <= up[1:3] + one;
    case (state) 0: if (one) state <= 2; 2: state <= 1; 1: state <= 0; endcase
  end
  assign out = shifted, state_next = constant & (state == 1);
endmodule

module two_clocks(input clk, other, rst, go, output reg [3:0] slow, output reg half, late, output [1:0] seen);
  reg [1:0] state;
  (* ASYNC_REG = "TRUE" *) reg [1:0] sync;
  reg [1:0] crossing, sampled;
  always @(posedge clk) sync <= {sync[0], go};
  always @(posedge clk)
    if (rst) state <= 0; else case (state) 0: if (sync[1]) state <= 1; 1: state <= 2; 2: state <= 0; endcase
  always @(posedge clk)
    if (rst) crossing <= 0; else case (crossing) 0: if (go) crossing <= 1; 1: crossing <= 3; 3: crossing <= 2; 2: crossing <= 0; endcase
  always @(posedge other) sampled <= crossing;
  always @(negedge clk) late <= state == 2;
  always @(posedge clk or posedge rst) if (rst) half <= 0; else half <= !half;
  always @(posedge half or posedge rst) if (rst) slow <= 0; else slow <= slow + 1;
  assign seen = sampled;
endmodule

module memories(input clk, rst, go, input [1:0] lanes, input [7:0] address, input [15:0] data,
    output reg [15:0] word, output [3:0] entry, small_word, tap, output reg [3:0] cell_value);
  (* ram_style = "block" *) reg [15:0] ram [0:255];
  reg [3:0] rom [0:7];
  reg [3:0] offset [4:7];
  reg [3:0] taps [-2:1];
  reg [3:0] grid [0:1][0:1];
  reg [1:0] state;
  integer i;
  initial begin
    for (i = 0; i < 8; i = i + 1) rom[i] = i * 3;
    for (i = 4; i < 8; i = i + 1) offset[i] = i;
    for (i = -2; i < 2; i = i + 1) taps[i] = i;
    for (i = 0; i < 256; i = i + 1) ram[i] = 0;
    for (i = 0; i < 4; i = i + 1) grid[i / 2][i % 2] = 0;
  end
  always @(posedge clk) begin
    case (state)
      0: if (go) state <= 1;
      1: begin
        if (lanes[0]) ram[address & 8'h83][7:0] <= data[7:0];
        if (lanes[1]) ram[address & 8'h83][15:8] <= data[15:8];
        state <= 2;
      end
      default: state <= 0;
    endcase
    if (rst) state <= 0;
    if (go) word <= ram[address];
    if (go) offset[{1'b1, lanes}] <= data[3:0];
    if (go) taps[$signed(lanes)] <= data[11:8];
    grid[go][lanes[0]] <= data[7:4];
    cell_value <= grid[address[0]][address[1]];
  end
  assign entry = rom[address[2:0]], small_word = offset[4 + address[1:0]];
  assign tap = taps[$signed(address[1:0])];
endmodule

module wrapping_addresses(input clk, go, input [1:0] address, input signed [1:0] step, input [3:0] d,
    output reg [3:0] following, mirrored, stepped);
  reg [3:0] ring [0:3];
  integer i;
  initial for (i = 0; i < 4; i = i + 1) ring[i] = i;
  always @(posedge clk) begin
    if (go) ring[{address - 2'd1}] <= d;
    following <= ring[(address + 1) % 4];
    mirrored <= ring[{~address}];
    stepped <= ring[$unsigned(step)];
  end
endmodule

module scratch_variables(input clk, rst, input [3:0] d, output reg [3:0] mirrored, mixed, delayed,
    output reg parity, both, either, output reg [2:0] ones);
  integer i;
  reg [3:0] t;
  reg u;
  always @(rst or d) begin u = d[0] & d[1]; both = u; end
  always @(rst or d) begin u = d[2] | d[3]; either = u; end
  always @(posedge clk) if (rst) mirrored <= 0; else for (i = 0; i < 4; i = i + 1) mirrored[i] <= d[3 - i];
  always @(posedge clk) begin t = mirrored + d; mixed <= t ^ (t >> 1); end
  always @(posedge clk) begin t = ~d; for (i = 0; i < 4; i = i + 1) delayed[i] <= t[i] & d[0]; end
  always @(rst or d) begin parity = 0; for (i = 0; i < 3; i = i + 1) parity = parity ^ d[i]; end
  always @(rst or d) begin ones = 0; if (!rst) for (i = 0; i < 4; i = i + 1) ones = ones + d[i]; end
endmodule

module pad(inout pin, input enable, value, output seen);
  assign pin = enable ? value : 1'bz;
  assign seen = pin;
endmodule

module tristates(input clk, rst, a, b, input [3:0] d, inout sda, inout [3:0] bus, inout listened, driven,
    output [1:0] mixed, output never, output reg seen, output inner, output [3:0] back);
  reg [1:0] state;
  wire level, shared;
  pad data_pad(sda, state == 1, 1'b0, level);
  always @(posedge clk) begin
    seen <= listened;
    if (rst) state <= 0; else case (state) 0: if (a) state <= 1; 1: state <= 2; 2: if (level) state <= 0; endcase
  end
  assign bus = a ? d : b ? ~d : 4'bz;
  assign back = bus, driven = a ^ b, never = 1'bz;
  assign mixed = {a ? b : 1'bz, b};
  assign shared = a ? d[0] : 1'bz, shared = !a ? d[1] : 1'bz, inner = !shared;
endmodule

module latches(input clk, rst, open, input [3:0] d, output reg [3:0] held = 5, output reg cleared, output reg [3:0] q);
  always @* if (open) held = d;
  always @* if (rst) cleared = 0; else if (!clk) cleared = d[0];
  always @(posedge clk) q <= held;
endmodule

// Hardware follows `value` all through the reset, where a simulator takes it only at an edge.
module loaded_at_reset(input clk, rst, input [1:0] value, output reg [1:0] q);
  always @(posedge clk or posedge rst) if (rst) q <= value; else q <= q + 1;
endmodule

module set_and_clear(input clk, rst, set, input [1:0] value, output reg bit_q, output reg [3:0] halves);
  always @(posedge clk or posedge rst or posedge set) if (rst) bit_q <= 0; else if (set) bit_q <= 1; else bit_q <= value[0];
  always @(posedge clk or posedge rst) if (rst) halves[1:0] <= 2; else halves[1:0] <= value;
  always @(negedge clk) halves[3:2] <= halves[1:0];
endmodule

(* blackbox *) module secret #(parameter DEPTH = 1, NAME = "", GAIN = 1.0, BIAS = 0) (input clk, input [1:0] a, output [1:0] y, output spare);
endmodule

module boxes(input clk, rst, inout pin, output [1:0] y, output lit);
  reg [1:0] state;
  wire [1:0] answer;
  wire level;
  (* keep *) wire probe = ^answer;
  (* dont_touch = "yes" *) secret #(.DEPTH(4), .NAME("a \"b\""), .GAIN(2.5), .BIAS(-3)) core(.clk(clk), .a({level, state == 1}), .y(answer), .spare());
  SB_IO #(.PIN_TYPE(6'b101001), .PULLUP(1'b1)) io(.PACKAGE_PIN(pin), .OUTPUT_ENABLE(state == 2), .D_OUT_0(answer[0]), .D_IN_0(level));
  SB_LUT4 #(.LUT_INIT(16'h8000)) lut(.I0(level), .I1(rst), .I2(1'b1), .I3(1'b1), .O(lit));
  always @(posedge clk) if (rst) state <= 0; else case (state) 0: if (answer[1]) state <= 1; 1: state <= 2; 2: state <= 0; endcase
  assign y = answer;
endmodule
